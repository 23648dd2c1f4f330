// The state behind Module and Kernel.
#pragma once

#include <atomic>
#include <set>

#include "core/debug/failure.h"
#include "core/runtime/state.h"

namespace twinwarp::internal::runtime {

// Owned by its ModuleState.
struct KernelState {
  KernelState(DeviceState& device, backend::Kernel& kernel, KernelInfo info, debug::FailureWatch* failures,
              std::uint64_t image_id);

  DeviceState& device;
  backend::Kernel& kernel;
  const backend::KernelTraits& traits;
  const KernelInfo info;
  debug::FailureWatch* const failures;  // For a debug kernel that can fail.
  const std::uint64_t image_id;         // In DeviceState::images.
  const std::size_t parameter_bytes;
  const ResourceUse use;  // `registers` is 0 if the image has no cubin for the device.
  // The largest block that has passed the register check.
  mutable std::atomic<std::uint64_t> largest_checked_block = 0;
  std::atomic<std::uint32_t> max_dynamic_shared_bytes;
  std::atomic<bool> allows_large_clusters = false;
  std::atomic<int> carveout = -1;
};

// What a cubin or PTX states about an image that has no bundle, by symbol.
struct RawFacts {
  std::map<std::string, ResourceUse> resources;
  std::set<std::string> managed_variables;
};

class ModuleState {
 public:
  // With a bundle, the images are those of its modules, in order.
  ModuleState(std::shared_ptr<DeviceState> device, std::vector<backend::Image> images, std::optional<Bundle> bundle,
              RawFacts facts = {});
  ~ModuleState();

  // The result keeps `self` alive.
  Kernel kernel(const std::shared_ptr<ModuleState>& self, std::string_view name);
  Memory variable(const std::shared_ptr<ModuleState>& self, std::string_view name);

 private:
  debug::FailureWatch* failures_of(const KernelInfo& kernel);

  std::shared_ptr<DeviceState> device_;
  std::optional<Bundle> bundle_;
  RawFacts facts_;
  std::vector<std::unique_ptr<backend::Module>> modules_;
  std::uint64_t first_image_id_;
  std::mutex mutex_;
  std::map<std::size_t, std::unique_ptr<debug::FailureWatch>> failures_;  // By module.
  std::map<const backend::Kernel*, KernelState> kernels_;
};

backend::Image image_of(const Bundle& bundle, std::size_t module);

// Loads the bundle, and runs the set-up of each callback that it names. The tear-downs run when the last copy of the
// result is destroyed.
std::shared_ptr<ModuleState> load_with_callbacks(const std::shared_ptr<DeviceState>& device, const Bundle& bundle,
                                                 const std::vector<ModuleCallbacks>& supplied);

}  // namespace twinwarp::internal::runtime
