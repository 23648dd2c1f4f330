// CUDA arrays are dense rows in device memory.
#pragma once

#include <memory>

#include "backend_sim/device/state.h"
#include "core/backend_api/textures.h"

namespace twinwarp::sim::plugin {

std::unique_ptr<backend::Textures> make_textures(device::DeviceState& device);

}  // namespace twinwarp::sim::plugin
