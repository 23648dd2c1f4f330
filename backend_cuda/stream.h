#pragma once

#include "backend/backend.h"
#include "context.h"

namespace twinwarp::cuda {

std::unique_ptr<backend::Stream> create_stream(Context& context);
std::unique_ptr<backend::Event> create_event(Context& context);

}  // namespace twinwarp::cuda
