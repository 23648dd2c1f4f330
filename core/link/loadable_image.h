#pragma once

#include <string>

#include "core/backend_api/backend.h"

namespace twinwarp::internal::link {

struct LoadableImage {
  backend::Image image;  // Owns a copy of the code.
  std::string refusal;   // Why the simulator cannot run the same code as a GPU. Usually empty.
};

// Reads what cuModuleLoadData takes, and recovers the PTX that a device link or a cubin holds indirectly.
LoadableImage read_loadable_image(const void* start, int capability);

}  // namespace twinwarp::internal::link
