// A GPU discards the work that is pending at exit. Checks and counters need all of it.
#pragma once

#include "twinwarp/device.h"

namespace twinwarp::driver {

// Waits for a limited time, since that work may never finish. Returns whether it finished without a fault.
bool finish_at_exit(const Device& device);

// Makes this process wait at its exit, if it counts for coverage or the profile.
void finish_at_exit_if_counting();

}  // namespace twinwarp::driver
