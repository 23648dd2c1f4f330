#pragma once

#include "backend_sim/device/state.h"
#include "backend_sim/loader/declared_sizes.h"
#include "backend_sim/loader/gpu_resources.h"
#include "backend_sim/loader/kernel_code.h"
#include "backend_sim/loader/read_only_cache.h"

namespace twinwarp::sim::loader {

// What a kernel needs of its module.
class KernelOwner : public exec::ModuleServices {
 public:
  virtual const observe::ModuleInfo& info() const = 0;
  virtual const DeclaredSizes& declared_sizes() const = 0;
  virtual const backend::MachineCode* machine_code() const = 0;
  // Throws if ptxas finds the PTX invalid.
  virtual void ask_ptxas() = 0;

 protected:
  ~KernelOwner() = default;
};

class Kernel final : public backend::Kernel {
 public:
  // `context` holds the module's addresses. The kernel computes the source's footprint and digest itself.
  Kernel(device::DeviceState& device, KernelOwner& owner, const jit::KernelSource& source, const BlockContext& context);

  const backend::KernelTraits& traits() const override { return traits_; }
  std::uint32_t count_registers(std::uint32_t enough) override { return use_.count_registers(enough); }
  void allow_dynamic_shared(std::uint32_t /*bytes*/) override {}  // The runtime has validated the size.
  void allow_large_clusters(bool /*allowed*/) override {}

  std::shared_ptr<queue::Launch> make_grid(const LaunchConfig& config, Bytes parameters);
  const ReadOnlyCache& read_only_cache() const { return read_only_cache_; }

 private:
  jit::KernelSource measured(const jit::KernelSource& source);

  device::DeviceState& device_;
  KernelOwner& owner_;
  GpuResources use_;
  std::optional<layout::ModuleLayout> layout_;  // With the frames of a dynamic stack.
  jit::KernelSource source_;
  observe::KernelInfo info_{owner_.info(), source_};
  BlockContext context_;
  backend::KernelTraits traits_;
  ReadOnlyCache read_only_cache_{source_.function, traits_};
  bool uses_reserved_shared_;
  bool may_print_;

  KernelCode code_{device_, source_};
};

}  // namespace twinwarp::sim::loader
