#pragma once

#include "backend/backend.h"
#include "twinwarp/device.h"

namespace twinwarp::internal {

// Loaded on first use, and never unloaded.
backend::Plugin& plugin_for(Backend backend);

}  // namespace twinwarp::internal
