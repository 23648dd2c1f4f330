#include "context.h"

using namespace twinwarp::driver;

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return in_context([&](Context& context) {
    const bool timed = (flags & CU_EVENT_DISABLE_TIMING) == 0;
    const unsigned allowed = CU_EVENT_BLOCKING_SYNC | (timed ? 0 : CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS);
    require(event != nullptr && (flags & ~allowed) == 0);
    *event = context.events.add(context.device.create_event(), timed);
  });
}

CUresult cuEventDestroy(CUevent event) {
  return in_context([&](Context& context) { context.events.remove(event); });
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return in_context([&](Context& context) {
    require(flags == CU_EVENT_RECORD_DEFAULT);
    context.stream(stream).record(context.events.at(event)->event);
  });
}

CUresult cuEventRecord(CUevent event, CUstream stream) { return cuEventRecordWithFlags(event, stream, 0); }

CUresult cuEventQuery(CUevent event) {
  return in_context([&](Context& context) {
    return context.events.at(event)->event.reached() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return in_context([&](Context& context) { context.events.at(event)->event.synchronize(); });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return in_context([&](Context& context) {
    const auto first = context.events.at(start);
    const auto last = context.events.at(end);
    require(first->timed && last->timed, CUDA_ERROR_INVALID_HANDLE);
    out(milliseconds) = last->event.milliseconds_since(first->event);
  });
}
