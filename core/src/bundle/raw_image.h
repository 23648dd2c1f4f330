#pragma once

#include "backend/backend.h"

namespace twinwarp::internal {

// Reads what cuModuleLoadData takes. The image owns a copy of the code.
backend::Image read_raw_image(const void* start);

}  // namespace twinwarp::internal
