#pragma once

#include "backend_cuda/driver/context.h"
#include "backend_cuda/execution/watchdog.h"
#include "core/backend_api/backend.h"

namespace twinwarp::cuda::execution {

// `watchdog` is null unless launches have a time limit.
std::unique_ptr<backend::Stream> create_stream(driver::Context& context, const Watchdog* watchdog, StreamKind kind);
std::unique_ptr<backend::Event> create_event(driver::Context& context);
std::unique_ptr<backend::Stream> borrow_stream(driver::Context& context, const Watchdog* watchdog, CUstream stream);
std::unique_ptr<backend::Event> borrow_event(driver::Context& context, CUevent event);
std::unique_ptr<backend::Event> own_event(driver::Context& context, CUevent event);

}  // namespace twinwarp::cuda::execution
