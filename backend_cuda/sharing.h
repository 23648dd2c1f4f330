#pragma once

#include "backend_cuda/context.h"
#include "core/backend_api/sharing.h"

namespace twinwarp::cuda {

std::unique_ptr<backend::Sharing> make_sharing(Context& context);

}  // namespace twinwarp::cuda
