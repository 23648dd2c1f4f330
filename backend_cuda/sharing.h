#pragma once

#include "backend/sharing.h"
#include "context.h"

namespace twinwarp::cuda {

std::unique_ptr<backend::Sharing> make_sharing(Context& context);

}  // namespace twinwarp::cuda
