#pragma once

#include <memory>

#include "backend_sim/observe/device_observer.h"
#include "core/backend_api/checks.h"

namespace twinwarp::sim::check {

// `--check`, for one device.
std::shared_ptr<observe::DeviceObserver> make_observer(const backend::CheckOptions& options);

}  // namespace twinwarp::sim::check
