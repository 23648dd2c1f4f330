#pragma once

#include "backend_sim/observe/device_observer.h"
#include "core/backend_api/backend.h"

namespace twinwarp::sim::plugin {

// The observers that the options turn on.
observe::DeviceObservers make_observers(const backend::SimulatorOptions& options);

}  // namespace twinwarp::sim::plugin
