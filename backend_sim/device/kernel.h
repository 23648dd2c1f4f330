#pragma once

#include <array>
#include <map>
#include <mutex>

#include "device/device.h"
#include "jit/compiler.h"

namespace twinwarp::sim {

// It is compiled on its first launch and, for the warp schedule, again for each shape of block.
class Kernel final : public backend::Kernel {
 public:
  // `context` holds the module's addresses.
  Kernel(Device& device, const ptx::Module& module, const ModuleLayout& layout, const ptx::Function& function,
         const BlockContext& context);

  const backend::KernelTraits& traits() const override { return traits_; }
  void allow_dynamic_shared(std::uint32_t /*bytes*/) override {}  // The runtime has checked, and there is room.

  std::shared_ptr<Grid> make_grid(const LaunchConfig& config, Bytes parameters);

 private:
  bool wants_warps(const LaunchConfig& config);
  std::shared_ptr<const Executable> executable_for(const LaunchConfig& config);

  Device& device_;
  KernelSource source_;
  BlockContext context_;
  backend::KernelTraits traits_;
  bool uses_reserved_shared_;

  std::mutex mutex_;
  std::map<std::array<std::uint32_t, 3>, std::shared_ptr<const Executable>> for_warps_;
  std::shared_ptr<const Executable> for_threads_;
  bool is_refused_by_warps_ = false;
  std::uint64_t launched_threads_ = 0;
};

}  // namespace twinwarp::sim
