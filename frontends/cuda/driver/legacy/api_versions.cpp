// Legacy API versions: the signatures that programs built with CUDA 11 or 12 call, implemented on the current ones.
#include <cstring>

#include "frontends/cuda/driver/state/entry.h"
#include "frontends/cuda/shim/call_forwarding.h"

// cuda.h maps the unversioned name to the current signature, so the symbol is named with an asm label.
#define TWINWARP_LEGACY(symbol, parameters)                         \
  TWINWARP_EXPORT CUresult legacy_##symbol parameters asm(#symbol); \
  CUresult legacy_##symbol parameters

namespace twinwarp::driver::legacy {
namespace {

CUmemLocation location_of(CUdevice device) {
  return {device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE, device};
}

// The older struct is a prefix of the newer one.
template <typename Call>
CUresult with_newer(const CUDA_KERNEL_NODE_PARAMS_v1* older, Call call) {
  CUDA_KERNEL_NODE_PARAMS newer{};
  if (older != nullptr) std::memcpy(&newer, older, sizeof *older);
  return call(older != nullptr ? &newer : nullptr);
}

}  // namespace
}  // namespace twinwarp::driver::legacy

using namespace twinwarp::driver::legacy;

// NOLINTBEGIN(readability-identifier-naming)

TWINWARP_LEGACY(cuCtxCreate_v2, (CUcontext * context, unsigned flags, CUdevice device)) {
  return cuCtxCreate(context, nullptr, flags, device);
}

TWINWARP_LEGACY(cuCtxCreate_v3,
                (CUcontext * context, CUexecAffinityParam* affinity, int count, unsigned flags, CUdevice device)) {
  CUctxCreateParams parameters{count != 0 ? affinity : nullptr, count};
  return cuCtxCreate(context, &parameters, flags, device);
}

TWINWARP_LEGACY(cuMemPrefetchAsync, (CUdeviceptr address, size_t bytes, CUdevice device, CUstream stream)) {
  return cuMemPrefetchAsync(address, bytes, location_of(device), 0, stream);
}

TWINWARP_LEGACY(cuMemAdvise, (CUdeviceptr address, size_t bytes, CUmem_advise advice, CUdevice device)) {
  return cuMemAdvise(address, bytes, advice, location_of(device));
}

TWINWARP_LEGACY(cuMemcpyBatchAsync,
                (CUdeviceptr * to, CUdeviceptr* from, size_t* sizes, size_t count, CUmemcpyAttributes* attributes,
                 size_t* firsts, size_t attribute_count, size_t* failed, CUstream stream)) {
  if (failed != nullptr) *failed = SIZE_MAX;
  return cuMemcpyBatchAsync(to, from, sizes, count, attributes, firsts, attribute_count, stream);
}

TWINWARP_LEGACY(cuMemcpy3DBatchAsync, (size_t count, CUDA_MEMCPY3D_BATCH_OP* copies, size_t* failed,
                                       unsigned long long flags, CUstream stream)) {
  if (failed != nullptr) *failed = SIZE_MAX;
  return cuMemcpy3DBatchAsync(count, copies, flags, stream);
}

TWINWARP_LEGACY(cuStreamBeginCapture, (CUstream stream)) {
  return cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

TWINWARP_LEGACY(cuStreamGetCaptureInfo, (CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id)) {
  return cuStreamGetCaptureInfo(stream, status, id, nullptr, nullptr, nullptr, nullptr);
}

TWINWARP_LEGACY(cuStreamGetCaptureInfo_v2, (CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                            CUgraph* graph, const CUgraphNode** nodes, size_t* count)) {
  return cuStreamGetCaptureInfo(stream, status, id, graph, nodes, nullptr, count);
}

TWINWARP_LEGACY(cuStreamUpdateCaptureDependencies,
                (CUstream stream, CUgraphNode* nodes, size_t count, unsigned flags)) {
  return cuStreamUpdateCaptureDependencies(stream, nodes, nullptr, count, flags);
}

TWINWARP_LEGACY(cuGraphAddDependencies, (CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count)) {
  return cuGraphAddDependencies(graph, from, to, nullptr, count);
}

TWINWARP_LEGACY(cuGraphRemoveDependencies,
                (CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count)) {
  return cuGraphRemoveDependencies(graph, from, to, nullptr, count);
}

TWINWARP_LEGACY(cuGraphGetEdges, (CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count)) {
  return cuGraphGetEdges(graph, from, to, nullptr, count);
}

TWINWARP_LEGACY(cuGraphNodeGetDependencies, (CUgraphNode node, CUgraphNode* nodes, size_t* count)) {
  return cuGraphNodeGetDependencies(node, nodes, nullptr, count);
}

TWINWARP_LEGACY(cuGraphNodeGetDependentNodes, (CUgraphNode node, CUgraphNode* nodes, size_t* count)) {
  return cuGraphNodeGetDependentNodes(node, nodes, nullptr, count);
}

TWINWARP_LEGACY(cuGraphAddNode, (CUgraphNode * node, CUgraph graph, const CUgraphNode* after, size_t count,
                                 CUgraphNodeParams* parameters)) {
  return cuGraphAddNode(node, graph, after, nullptr, count, parameters);
}

TWINWARP_LEGACY(cuGraphAddKernelNode, (CUgraphNode * node, CUgraph graph, const CUgraphNode* after, size_t count,
                                       const CUDA_KERNEL_NODE_PARAMS_v1* parameters)) {
  return with_newer(parameters, [&](auto* newer) { return cuGraphAddKernelNode(node, graph, after, count, newer); });
}

TWINWARP_LEGACY(cuGraphKernelNodeSetParams, (CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v1* parameters)) {
  return with_newer(parameters, [&](auto* newer) { return cuGraphKernelNodeSetParams(node, newer); });
}

TWINWARP_LEGACY(cuGraphExecKernelNodeSetParams,
                (CUgraphExec exec, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v1* parameters)) {
  return with_newer(parameters, [&](auto* newer) { return cuGraphExecKernelNodeSetParams(exec, node, newer); });
}

TWINWARP_LEGACY(cuGraphKernelNodeGetParams, (CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v1* parameters)) {
  return with_newer(parameters, [&](auto* newer) {
    const CUresult result = cuGraphKernelNodeGetParams(node, newer);
    if (result == CUDA_SUCCESS) std::memcpy(parameters, newer, sizeof *parameters);
    return result;
  });
}

TWINWARP_LEGACY(cuGraphInstantiate_v2,
                (CUgraphExec * exec, CUgraph graph, CUgraphNode* failed, char* log, size_t size)) {
  if (failed != nullptr) *failed = nullptr;
  if (log != nullptr && size != 0) *log = '\0';
  return cuGraphInstantiateWithFlags(exec, graph, 0);
}

TWINWARP_LEGACY(cuGraphInstantiate, (CUgraphExec * exec, CUgraph graph, CUgraphNode* failed, char* log, size_t size)) {
  return legacy_cuGraphInstantiate_v2(exec, graph, failed, log, size);
}

TWINWARP_LEGACY(cuGraphExecUpdate,
                (CUgraphExec exec, CUgraph graph, CUgraphNode* failed, CUgraphExecUpdateResult* outcome)) {
  CUgraphExecUpdateResultInfo info{};
  const CUresult result = cuGraphExecUpdate(exec, graph, &info);
  if (failed != nullptr) *failed = info.errorNode;
  if (outcome != nullptr) *outcome = info.result;
  return result;
}

// NOLINTEND(readability-identifier-naming)
