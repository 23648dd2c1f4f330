#pragma once

#include <vector>

#include "twinwarp/types.h"

namespace twinwarp::sim {

// The devices that can be simulated. The first is the default.
std::vector<DeviceLimits> device_profiles();

}  // namespace twinwarp::sim
