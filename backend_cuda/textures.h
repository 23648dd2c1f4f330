#pragma once

#include <memory>

#include "core/backend_api/textures.h"

namespace twinwarp::cuda {

class Context;

std::unique_ptr<backend::Textures> make_textures(Context& context);

}  // namespace twinwarp::cuda
