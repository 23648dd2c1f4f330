#pragma once

#include "twinwarp/device.h"

namespace twinwarp::internal::tooling {

// Like Device::load, but while the module lives, any load of this Bundle on this device returns the same module. The
// dispatchers of a bundle's kernels thus share its variables.
TWINWARP_API Module load_shared(const Device& device, const Bundle& bundle,
                                const std::vector<ModuleCallbacks>& callbacks);

}  // namespace twinwarp::internal::tooling
