#pragma once

#include "twinwarp/device.h"

namespace twinwarp::internal {

// As Device::load. While the module lives, any load of this Bundle on this device gives it again, so that the
// dispatchers of a bundle's kernels share its variables.
TWINWARP_API Module load_shared(const Device& device, const Bundle& bundle,
                                const std::vector<ModuleCallbacks>& callbacks);

}  // namespace twinwarp::internal
