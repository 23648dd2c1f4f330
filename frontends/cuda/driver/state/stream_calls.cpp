// The entry points for streams.
#include <algorithm>

#include "frontends/cuda/driver/state/callback.h"
#include "frontends/cuda/driver/state/host_function.h"
#include "frontends/cuda/driver/state/stream_capture.h"

namespace twinwarp::driver {

namespace {

// For a call that submits no work, and would otherwise miss a sticky error.
FoundStream healthy_stream(CUstream handle) {
  FoundStream stream = stream_of(handle);
  require_no_fault(*stream.context);
  return stream;
}

FoundStream stream_to_await(CUstream handle) {
  FoundStream stream = stream_of(handle);
  forbid_capture(stream);
  forbid_unsafe_call_in_capture();
  return stream;
}

constexpr CUlaunchAttributeID kAttributes[] = {
    CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, CU_LAUNCH_ATTRIBUTE_PRIORITY,
    CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN};

}  // namespace

}  // namespace twinwarp::driver

using namespace twinwarp::driver;
using twinwarp::StreamKind;

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return in_context([&](Context& context) {
    require_no_fault(context);
    if (least != nullptr) *least = kMinPriority;
    if (greatest != nullptr) *greatest = kGreatestPriority;
  });
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return in_context([&](Context& context) {
    forbid_in_callback();
    require(stream != nullptr && flags <= CU_STREAM_NON_BLOCKING);
    require_no_fault(context);
    const auto kind = flags == CU_STREAM_NON_BLOCKING ? StreamKind::kNonBlocking : StreamKind::kBlocking;
    priority = std::clamp(priority, kGreatestPriority, kMinPriority);
    *stream = add_stream(context, context.device.create_stream(kind), flags, priority);
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) { return cuStreamCreateWithPriority(stream, flags, 0); }

CUresult cuStreamDestroy(CUstream handle) {
  return guarded([&] {
    forbid_in_callback();
    require_no_fault(*Streams::at(handle).context);
    const FoundStream stream = Streams::remove(handle);
    leave_capture(*stream);
    forget_stream(handle, stream);
  });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return guarded([&] { out(flags) = healthy_stream(stream)->flags; });
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return guarded([&] { out(priority) = healthy_stream(stream)->priority; });
}

CUresult cuStreamGetId(CUstream handle, unsigned long long* id) {
  return guarded([&] {
    const FoundStream stream = healthy_stream(handle);
    if (!stream->is_legacy) forbid_capture(stream);
    out(id) = stream->id;
  });
}

CUresult cuStreamGetDevice(CUstream stream, CUdevice* device) {
  return guarded([&] { out(device) = healthy_stream(stream).context->ordinal; });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return guarded([&] { out(context) = stream_of(stream).context->handle; });
}

CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green) {
  if (green != nullptr) *green = nullptr;
  return cuStreamGetCtx(stream, context);
}

CUresult cuStreamGetAttribute(CUstream handle, CUstreamAttrID id, CUstreamAttrValue* value) {
  return guarded([&] {
    const FoundStream stream = healthy_stream(handle);
    require(std::ranges::count(kAttributes, id) != 0);
    const auto lock = lock_graphs();
    out(value) = get_attribute_value(stream->attributes, id);
    if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY) value->priority = stream->priority;
  });
}

CUresult cuStreamSetAttribute(CUstream handle, CUstreamAttrID id, const CUstreamAttrValue* value) {
  return guarded([&] {
    const FoundStream stream = healthy_stream(handle);
    require(std::ranges::count(kAttributes, id) != 0);
    const auto lock = lock_graphs();
    set_attribute_value(stream->attributes, id, out(value));
    if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY) stream->priority = get_attribute_value(stream->attributes, id).priority;
  });
}

CUresult cuStreamCopyAttributes(CUstream to, CUstream from) {
  return guarded([&] {
    const FoundStream target = healthy_stream(to);
    const FoundStream source = stream_of(from);
    require(target.context == source.context);
    const auto lock = lock_graphs();
    target->attributes = source->attributes;
    target->priority = source->priority.load();
  });
}

CUresult cuStreamQuery(CUstream stream) {
  return guarded([&] { return stream_to_await(stream)->stream.idle() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return guarded([&] {
    const FoundStream stream = stream_to_await(handle);
    const CUresult fault = guarded([&] { stream->stream.synchronize(); });
    if (fault != CUDA_SUCCESS) run_pending_callbacks(*stream.context, fault);
    return fault;
  });
}

CUresult cuCtxSynchronize_v2(CUcontext handle) {
  return guarded([&] {
    const auto context = context_of(handle);
    forbid_wait_for_capture(*context);
    context->device.synchronize();
  });
}

CUresult cuCtxSynchronize() { return cuCtxSynchronize_v2(nullptr); }
