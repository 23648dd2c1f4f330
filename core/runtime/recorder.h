#pragma once

#include <functional>
#include <memory>

#include "twinwarp/device.h"

namespace twinwarp::internal::runtime {

struct KernelState;

// Intercepts a device's launches while it is recorded. The caller holds the device's recording lock.
class Recorder {
 public:
  virtual ~Recorder() = default;

  // Calls `launch` once, unless it throws.
  virtual void launch(const KernelState& kernel, const LaunchConfig& config, Bytes arguments,
                      const std::function<void()>& launch) = 0;
};

}  // namespace twinwarp::internal::runtime
