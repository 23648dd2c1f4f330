#pragma once

#include "core/backend_api/capabilities.h"
#include "twinwarp/device.h"

namespace twinwarp::internal {

// Loads the backend's plugin, but opens no device.
TWINWARP_API backend::Capabilities capabilities_of(Backend backend);

}  // namespace twinwarp::internal
