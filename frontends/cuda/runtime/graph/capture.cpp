#include "frontends/cuda/runtime/state/driver_types.h"

using namespace twinwarp::cudart;

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return forward_to(cuStreamBeginCapture, stream, static_cast<CUstreamCaptureMode>(mode));
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t* after,
                                          const cudaGraphEdgeData* data, size_t count, cudaStreamCaptureMode mode) {
  return forward_to(cuStreamBeginCaptureToGraph, stream, graph, after, as_driver<const CUgraphEdgeData>(data), count,
                    static_cast<CUstreamCaptureMode>(mode));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return forward_to(cuStreamEndCapture, stream, graph);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return with_driver([&] { return cuThreadExchangeStreamCaptureMode(as_driver<CUstreamCaptureMode>(mode)); });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return forward_to(cuStreamIsCapturing, stream, as_driver<CUstreamCaptureStatus>(status));
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** nodes, const cudaGraphEdgeData** data,
                                     size_t* count) {
  return forward_to(cuStreamGetCaptureInfo, stream, as_driver<CUstreamCaptureStatus>(status), as_driver<cuuint64_t>(id),
                    graph, nodes, reinterpret_cast<const CUgraphEdgeData**>(data), count);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* nodes,
                                                const cudaGraphEdgeData* data, size_t count, unsigned flags) {
  return forward_to(cuStreamUpdateCaptureDependencies, stream, nodes, as_driver<const CUgraphEdgeData>(data), count,
                    flags);
}
