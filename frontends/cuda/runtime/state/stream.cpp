// Streams and events, whose handles and flags are the driver's.
#include <memory>

#include "frontends/cuda/runtime/state/driver_types.h"
#include "frontends/cuda/runtime/state/newer_api.h"

namespace twinwarp::cudart {
namespace {

struct Callback {
  cudaStreamCallback_t function;
  void* data;
};

void run_callback(CUstream stream, CUresult result, void* owned) {
  const std::unique_ptr<Callback> callback(static_cast<Callback*>(owned));
  callback->function(stream, static_cast<cudaError_t>(result), callback->data);
}

}  // namespace
}  // namespace twinwarp::cudart

using namespace twinwarp::cudart;

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return forward_to(cuCtxGetStreamPriorityRange, least, greatest);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return forward_to(cuStreamCreateWithPriority, stream, flags, priority);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return forward_to(cuStreamCreate, stream, flags);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return forward_to(cuStreamDestroy, stream); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { return forward_to(cuStreamQuery, stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return in_context([&] {
    if (twinwarp_trial()->skip_after_others()) end_trial();
    return cuStreamSynchronize(stream);
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return forward_to(cuStreamGetFlags, stream, flags);
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return forward_to(cuStreamGetPriority, stream, priority);
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return forward_to(cuStreamGetId, stream, id);
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return forward_to(cuStreamGetDevice, stream, device);
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID id, cudaStreamAttrValue* value) {
  return forward_to(cuStreamGetAttribute, stream, static_cast<CUstreamAttrID>(id), as_driver<CUstreamAttrValue>(value));
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID id, const cudaStreamAttrValue* value) {
  return forward_to(cuStreamSetAttribute, stream, static_cast<CUstreamAttrID>(id),
                    as_driver<const CUstreamAttrValue>(value));
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return forward_to(cuStreamCopyAttributes, to, from);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return forward_to(cuStreamWaitEvent, stream, event, flags);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return forward_to(cuLaunchHostFunc, stream, function, data);
}

cudaError_t cudaLaunchHostFunc_v2(cudaStream_t stream, cudaHostFn_t function, void* data, unsigned sync_mode) {
  return forward_to(cuLaunchHostFunc_v2, stream, function, data, sync_mode);
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data, unsigned flags) {
  return in_context([&] {
    require(function != nullptr);
    auto* const callback = new Callback{function, data};
    const CUresult result = cuStreamAddCallback(stream, run_callback, callback, flags);
    if (result != CUDA_SUCCESS) delete callback;
    return result;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return forward_to(cuEventCreate, event, flags);
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return forward_to(cuEventDestroy, event); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { return forward_to(cuEventRecord, event, stream); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return forward_to(cuEventQuery, event); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return forward_to(cuEventSynchronize, event); }

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return forward_to(cuEventRecordWithFlags, event, stream, flags);
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return forward_to(cuEventElapsedTime, milliseconds, start, end);
}
