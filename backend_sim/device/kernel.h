#pragma once

#include <array>
#include <map>
#include <mutex>

#include "backend_sim/abi/check_calls.h"
#include "backend_sim/device/device.h"
#include "backend_sim/device/machine_use.h"
#include "backend_sim/jit/compiler.h"
#include "backend_sim/jit/tiering.h"

namespace twinwarp::sim {

// It is compiled on its first launch and, for the warp schedule, again for each shape of block. A large one is compiled
// again, and better, as its launches add up.
class Kernel final : public backend::Kernel {
 public:
  // It measures the source's footprint itself. `context` holds the module's addresses.
  Kernel(Device& device, Module& owner, const jit::KernelSource& source, const BlockContext& context);

  const backend::KernelTraits& traits() const override { return traits_; }
  std::uint32_t count_registers(std::uint32_t enough) override { return use_.count_registers(enough); }
  void allow_dynamic_shared(std::uint32_t /*bytes*/) override {}  // The runtime has checked, and there is room.
  void allow_large_clusters(bool /*allowed*/) override {}

  std::shared_ptr<Grid> make_grid(const LaunchConfig& config, Bytes parameters);

 private:
  struct Code {
    std::shared_ptr<const jit::Executable> executable;
    jit::Effort effort = jit::Effort::kQuick;

    bool serves(jit::Effort wanted) const { return executable && effort >= wanted; }
  };

  jit::KernelSource measured(const jit::KernelSource& source);
  std::shared_ptr<const jit::Executable> executable_for(const LaunchConfig& config);
  void add_checks(Grid& grid);

  Device& device_;
  Module& owner_;
  MachineUse use_;
  std::optional<layout::ModuleLayout> layout_;  // With the frames of a dynamic stack.
  std::string digest_;
  jit::KernelSource source_;
  BlockContext context_;
  backend::KernelTraits traits_;
  bool uses_reserved_shared_;
  bool may_print_;

  std::mutex mutex_;
  std::map<std::array<std::uint32_t, 3>, Code> for_warps_;
  Code for_threads_;
  bool is_refused_by_warps_ = false;
  jit::Tiering tiering_;
  std::atomic<std::shared_ptr<const std::vector<Variable>>> variables_;  // From its first checked launch.
};

}  // namespace twinwarp::sim
