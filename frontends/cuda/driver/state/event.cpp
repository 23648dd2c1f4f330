#include "core/raw/sharing.h"
#include "frontends/cuda/driver/state/stream_capture.h"

namespace twinwarp::driver {
namespace {

Events::Found event_to_await(CUevent handle) {
  Events::Found event = Events::at(handle);
  forbid_captured(*event, /*invalidates=*/true);
  forbid_by_capture_mode();
  return event;
}

std::shared_ptr<Context> context_outside_capture(CUcontext handle) {
  require(handle != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  auto context = context_of(handle);
  forbid_wait_for_capture(*context);
  return context;
}

}  // namespace
}  // namespace twinwarp::driver

using namespace twinwarp::driver;

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return in_context([&](Context& context) {
    const bool timed = (flags & CU_EVENT_DISABLE_TIMING) == 0;
    const unsigned allowed = CU_EVENT_BLOCKING_SYNC | (timed ? 0 : CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS);
    require(event != nullptr && (flags & ~allowed) == 0);
    require_no_fault(context);
    *event =
        Events::add(context,
                    (flags & CU_EVENT_INTERPROCESS) != 0 ? twinwarp::internal::raw::create_shared_event(context.device)
                                                         : context.device.create_event(),
                    flags);
  });
}

CUresult cuEventDestroy(CUevent event) {
  return guarded([&] {
    require_no_fault(*Events::at(event).context);
    Events::remove(event);
  });
}

CUresult cuEventRecordWithFlags(CUevent handle, CUstream stream_handle, unsigned flags) {
  return guarded([&] {
    require(flags <= CU_EVENT_RECORD_EXTERNAL);
    const FoundStream stream = stream_of(stream_handle);
    const Events::Found event = Events::at(handle);
    require(event.context == stream.context, CUDA_ERROR_INVALID_HANDLE);
    if (flags == CU_EVENT_RECORD_EXTERNAL) {
      require(try_capture(stream, ExternalEventRecord{handle}), CUDA_ERROR_ILLEGAL_STATE);
    } else if (!try_capture_record(stream, *event)) {
      event->record(stream->stream);
    }
  });
}

CUresult cuEventRecord(CUevent event, CUstream stream) { return cuEventRecordWithFlags(event, stream, 0); }

CUresult cuStreamWaitEvent(CUstream stream_handle, CUevent handle, unsigned flags) {
  return guarded([&] {
    require(flags <= CU_EVENT_WAIT_EXTERNAL);
    const FoundStream stream = stream_of(stream_handle);
    const Events::Found event = Events::at(handle);
    if (flags == CU_EVENT_WAIT_EXTERNAL) {
      require(try_capture(stream, ExternalEventWait{handle}), CUDA_ERROR_ILLEGAL_STATE);
    } else if (!try_capture_wait(stream, *event)) {
      stream->stream.wait(event->event);
    }
  });
}

CUresult cuEventQuery(CUevent event) {
  return guarded([&] { return event_to_await(event)->event.reached() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; });
}

CUresult cuEventSynchronize(CUevent event) {
  return guarded([&] { event_to_await(event)->event.synchronize(); });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return guarded([&] {
    const auto first = Events::at(start);
    const auto last = Events::at(end);
    forbid_captured(*first, /*invalidates=*/false);
    forbid_captured(*last, /*invalidates=*/false);
    require(((first->flags | last->flags) & CU_EVENT_DISABLE_TIMING) == 0, CUDA_ERROR_INVALID_HANDLE);
    out(milliseconds) = last->event.milliseconds_since(first->event);
  });
}

CUresult cuCtxRecordEvent(CUcontext context_handle, CUevent handle) {
  return guarded([&] {
    const auto context = context_outside_capture(context_handle);
    const Events::Found event = Events::at(handle);
    require(event.context == context, CUDA_ERROR_INVALID_HANDLE);
    const twinwarp::Stream join = context->device.create_stream(twinwarp::StreamKind::kNonBlocking);
    wait_for_every_stream(*context, join);
    event->record(join);
  });
}

CUresult cuCtxWaitEvent(CUcontext context_handle, CUevent handle) {
  return guarded([&] {
    const auto context = context_outside_capture(context_handle);
    const Events::Found event = Events::at(handle);
    forbid_captured(*event, /*invalidates=*/true);
    wait_in_every_stream(*context, event->event);
  });
}
