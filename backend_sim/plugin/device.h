#pragma once

#include <memory>

#include "backend_sim/observe/device_observer.h"
#include "core/backend_api/backend.h"

namespace twinwarp::sim::plugin {

// Returns a new device, or the one whose handle the options borrow.
std::shared_ptr<backend::Backend> open_device(const backend::Options& options, observe::DeviceObservers observers);

}  // namespace twinwarp::sim::plugin
