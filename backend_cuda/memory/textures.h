#pragma once

#include <memory>

#include "backend_cuda/driver/context.h"
#include "core/backend_api/textures.h"

namespace twinwarp::cuda::memory {

std::unique_ptr<backend::Textures> make_textures(driver::Context& context);

}  // namespace twinwarp::cuda::memory
