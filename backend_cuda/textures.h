#pragma once

#include <memory>

#include "backend/textures.h"

namespace twinwarp::cuda {

class Context;

std::unique_ptr<backend::Textures> make_textures(Context& context);

}  // namespace twinwarp::cuda
