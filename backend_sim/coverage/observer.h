#pragma once

#include <memory>

#include "backend_sim/observe/device_observer.h"
#include "core/backend_api/counting.h"

namespace twinwarp::sim::coverage {

// Counts the threads that run each basic block, and that take each way out of a branch.
std::shared_ptr<observe::DeviceObserver> make_observer(std::shared_ptr<backend::CountStore> store);

}  // namespace twinwarp::sim::coverage
