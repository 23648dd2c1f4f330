#pragma once

#include <memory>

#include "backend_sim/observe/device_observer.h"
#include "core/backend_api/counting.h"

namespace twinwarp::sim::profile {

// Counts each instruction's warps and lanes, and what its accesses would cost a GPU's memory system.
std::shared_ptr<observe::DeviceObserver> make_observer(std::shared_ptr<backend::CountStore> store);

}  // namespace twinwarp::sim::profile
