#pragma once

#include <functional>
#include <memory>

#include "twinwarp/device.h"

namespace twinwarp::internal {

struct KernelState;

// What a device's launches pass through while it is recorded. Its caller holds the device's recording lock.
class Recorder {
 public:
  virtual ~Recorder() = default;

  // Calls `launch` once, unless it throws.
  virtual void launch(const KernelState& kernel, const LaunchConfig& config, Bytes arguments,
                      const std::function<void()>& launch) = 0;
};

// Null unless the environment asks for every device to be recorded. Whoever implements Recorder defines it.
std::unique_ptr<Recorder> recorder_from_environment(DeviceState& device);

}  // namespace twinwarp::internal
