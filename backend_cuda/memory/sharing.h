#pragma once

#include "backend_cuda/driver/context.h"
#include "core/backend_api/sharing.h"

namespace twinwarp::cuda::memory {

std::unique_ptr<backend::Sharing> make_sharing(driver::Context& context);

}  // namespace twinwarp::cuda::memory
