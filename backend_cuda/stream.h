#pragma once

#include "backend_cuda/context.h"
#include "core/backend_api/backend.h"

namespace twinwarp::cuda {

std::unique_ptr<backend::Stream> create_stream(Context& context, StreamKind kind);
std::unique_ptr<backend::Event> create_event(Context& context);
std::unique_ptr<backend::Stream> borrow_stream(Context& context, CUstream stream);
std::unique_ptr<backend::Event> borrow_event(Context& context, CUevent event);
std::unique_ptr<backend::Event> own_event(Context& context, CUevent event);

}  // namespace twinwarp::cuda
