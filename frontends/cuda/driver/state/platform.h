// The backend and the devices that cuInit found.
#pragma once

#include <vector>

#include "frontends/cuda/driver/state/status.h"
#include "twinwarp/device.h"

namespace twinwarp::driver {

struct Platform {
  Backend backend;
  std::vector<DeviceLimits> devices;

  const DeviceLimits& limits(CUdevice device) const;
};

// Fails unless cuInit has succeeded.
const Platform* platform();
bool is_simulating() noexcept;

// The work of cuInit.
void initialise_platform();

}  // namespace twinwarp::driver
