#include <algorithm>

#include "context.h"

using namespace twinwarp::driver;
using twinwarp::StreamKind;

// An H100's range. A priority is a hint, so it is kept and changes nothing.
constexpr int kGreatestPriority = -5;
constexpr int kLeastPriority = 0;

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return in_context([&](Context&) {
    if (least != nullptr) *least = kLeastPriority;
    if (greatest != nullptr) *greatest = kGreatestPriority;
  });
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return in_context([&](Context& context) {
    require(stream != nullptr && flags <= CU_STREAM_NON_BLOCKING);
    const auto kind = flags == CU_STREAM_NON_BLOCKING ? StreamKind::kNonBlocking : StreamKind::kBlocking;
    priority = std::clamp(priority, kGreatestPriority, kLeastPriority);
    *stream = context.streams.add(context.device.create_stream(kind), flags, priority);
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) { return cuStreamCreateWithPriority(stream, flags, 0); }

CUresult cuStreamDestroy(CUstream stream) {
  return in_context([&](Context& context) {
    require(stream != CU_STREAM_LEGACY, CUDA_ERROR_INVALID_HANDLE);
    context.streams.remove(stream);
  });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return in_context([&](Context& context) { out(flags) = context.stream_object(stream)->flags; });
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return in_context([&](Context& context) { out(priority) = context.stream_object(stream)->priority; });
}

// No capture can begin.
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return in_context([&](Context& context) {
    context.stream(stream);
    out(status) = CU_STREAM_CAPTURE_STATUS_NONE;
  });
}

CUresult cuStreamQuery(CUstream stream) {
  return in_context(
      [&](Context& context) { return context.stream(stream).idle() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return in_context([&](Context& context) { context.stream(stream).synchronize(); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return in_context([&](Context& context) {
    require(flags == CU_EVENT_WAIT_DEFAULT);
    context.stream(stream).wait(context.events.at(event)->event);
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return in_context([&](Context& context) {
    require(function != nullptr);
    context.stream(stream).call_host([=] { function(data); });
  });
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data, unsigned flags) {
  return in_context([&](Context& context) {
    require(callback != nullptr && flags == 0);
    context.stream(stream).call_host([=] { callback(stream, CUDA_SUCCESS, data); });
  });
}
