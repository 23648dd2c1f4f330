// What Module and Kernel share.
#pragma once

#include <atomic>

#include "runtime/state.h"

namespace twinwarp::internal {

// A part of its module.
struct KernelState {
  KernelState(DeviceState& device, backend::Kernel& kernel, KernelInfo info);

  DeviceState& device;
  backend::Kernel& kernel;
  const backend::KernelTraits& traits;
  const KernelInfo info;
  const std::size_t parameter_bytes;
  std::atomic<std::uint32_t> max_dynamic_shared_bytes;
};

class ModuleState : public std::enable_shared_from_this<ModuleState> {
 public:
  // With a bundle, the images are those of its modules, in order.
  ModuleState(std::shared_ptr<DeviceState> device, std::vector<backend::Image> images, std::optional<Bundle> bundle);
  ~ModuleState();

  Kernel kernel(std::string_view name);
  Memory variable(std::string_view name);

 private:
  std::shared_ptr<DeviceState> device_;
  std::optional<Bundle> bundle_;
  std::vector<std::unique_ptr<backend::Module>> modules_;
  std::mutex mutex_;
  std::map<const backend::Kernel*, KernelState> kernels_;
};

}  // namespace twinwarp::internal
