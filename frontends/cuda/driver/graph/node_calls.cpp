// The entry points for one node type. Those that add or change a node convert to CUgraphNodeParams.
#include "frontends/cuda/driver/graph/graph.h"

namespace twinwarp::driver::graph {
namespace {

CUgraphNodeParams general(const CUDA_KERNEL_NODE_PARAMS& p) {
  return {
      .type = CU_GRAPH_NODE_TYPE_KERNEL,
      .kernel = {p.func, p.gridDimX, p.gridDimY, p.gridDimZ, p.blockDimX, p.blockDimY, p.blockDimZ, p.sharedMemBytes,
                 p.kernelParams, p.extra, p.func == nullptr ? p.kern : nullptr, p.func == nullptr ? p.ctx : nullptr}};
}

CUgraphNodeParams general(const CUDA_MEMCPY3D& p, CUcontext context = nullptr) {
  return {.type = CU_GRAPH_NODE_TYPE_MEMCPY, .memcpy = {0, 0, context, p}};
}

CUgraphNodeParams general(const CUDA_MEMSET_NODE_PARAMS& p, CUcontext context = nullptr) {
  return {.type = CU_GRAPH_NODE_TYPE_MEMSET,
          .memset = {p.dst, p.pitch, p.value, p.elementSize, p.width, p.height, context}};
}

CUgraphNodeParams general(const CUDA_HOST_NODE_PARAMS& p) {
  return {.type = CU_GRAPH_NODE_TYPE_HOST, .host = {p.fn, p.userData}};
}

CUgraphNodeParams general(const CUDA_BATCH_MEM_OP_NODE_PARAMS& p) {
  return {.type = CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, .memOp = {p.ctx, p.count, p.paramArray, p.flags}};
}

CUgraphNodeParams child(CUgraph graph) { return {.type = CU_GRAPH_NODE_TYPE_GRAPH, .graph = {graph}}; }
CUgraphNodeParams wait_on(CUevent event) { return {.type = CU_GRAPH_NODE_TYPE_WAIT_EVENT, .eventWait = {event}}; }
CUgraphNodeParams record_of(CUevent event) { return {.type = CU_GRAPH_NODE_TYPE_EVENT_RECORD, .eventRecord = {event}}; }

CUresult add(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count, CUgraphNodeParams params) {
  return cuGraphAddNode(node, graph, after, nullptr, count, &params);
}

CUresult set(CUgraphNode node, CUgraphNodeParams params) { return cuGraphNodeSetParams(node, &params); }

CUresult set(CUgraphExec exec, CUgraphNode node, CUgraphNodeParams params) {
  return cuGraphExecNodeSetParams(exec, node, &params);
}

template <typename Detail>
CUresult get(CUgraphNode node, Detail* detail) {
  return with_graphs([&] { out(detail) = node_at(node).as<Detail>(); });
}

}  // namespace
}  // namespace twinwarp::driver::graph

using namespace twinwarp::driver;
using namespace twinwarp::driver::graph;

// The header renames some of these calls, so their names are written out.
#define TWINWARP_ADD(name, params, ...)                                                                  \
  CUresult name(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count, __VA_ARGS__) { \
    return guarded([&] { return add(node, graph, after, count, params); });                              \
  }
#define TWINWARP_SET(name, params, ...)                \
  CUresult name(CUgraphNode node, __VA_ARGS__) {       \
    return guarded([&] { return set(node, params); }); \
  }
#define TWINWARP_SET_IN_EXEC(name, params, ...)                    \
  CUresult name(CUgraphExec exec, CUgraphNode node, __VA_ARGS__) { \
    return guarded([&] { return set(exec, node, params); });       \
  }

TWINWARP_ADD(cuGraphAddKernelNode, general(out(given)), const CUDA_KERNEL_NODE_PARAMS* given)
TWINWARP_ADD(cuGraphAddMemcpyNode, general(out(given), context), const CUDA_MEMCPY3D* given, CUcontext context)
TWINWARP_ADD(cuGraphAddMemsetNode, general(out(given), context), const CUDA_MEMSET_NODE_PARAMS* given,
             CUcontext context)
TWINWARP_ADD(cuGraphAddHostNode, general(out(given)), const CUDA_HOST_NODE_PARAMS* given)
TWINWARP_ADD(cuGraphAddBatchMemOpNode, general(out(given)), const CUDA_BATCH_MEM_OP_NODE_PARAMS* given)
TWINWARP_ADD(cuGraphAddChildGraphNode, child(inner), CUgraph inner)
TWINWARP_ADD(cuGraphAddEventWaitNode, wait_on(event), CUevent event)
TWINWARP_ADD(cuGraphAddEventRecordNode, record_of(event), CUevent event)

TWINWARP_SET(cuGraphKernelNodeSetParams, general(out(given)), const CUDA_KERNEL_NODE_PARAMS* given)
TWINWARP_SET(cuGraphMemcpyNodeSetParams, general(out(given)), const CUDA_MEMCPY3D* given)
TWINWARP_SET(cuGraphMemsetNodeSetParams, general(out(given)), const CUDA_MEMSET_NODE_PARAMS* given)
TWINWARP_SET(cuGraphHostNodeSetParams, general(out(given)), const CUDA_HOST_NODE_PARAMS* given)
TWINWARP_SET(cuGraphBatchMemOpNodeSetParams, general(out(given)), const CUDA_BATCH_MEM_OP_NODE_PARAMS* given)
TWINWARP_SET(cuGraphEventWaitNodeSetEvent, wait_on(event), CUevent event)
TWINWARP_SET(cuGraphEventRecordNodeSetEvent, record_of(event), CUevent event)

TWINWARP_SET_IN_EXEC(cuGraphExecKernelNodeSetParams, general(out(given)), const CUDA_KERNEL_NODE_PARAMS* given)
TWINWARP_SET_IN_EXEC(cuGraphExecMemcpyNodeSetParams, general(out(given), context), const CUDA_MEMCPY3D* given,
                     CUcontext context)
TWINWARP_SET_IN_EXEC(cuGraphExecMemsetNodeSetParams, general(out(given), context), const CUDA_MEMSET_NODE_PARAMS* given,
                     CUcontext context)
TWINWARP_SET_IN_EXEC(cuGraphExecHostNodeSetParams, general(out(given)), const CUDA_HOST_NODE_PARAMS* given)
TWINWARP_SET_IN_EXEC(cuGraphExecBatchMemOpNodeSetParams, general(out(given)),
                     const CUDA_BATCH_MEM_OP_NODE_PARAMS* given)
TWINWARP_SET_IN_EXEC(cuGraphExecChildGraphNodeSetParams, child(inner), CUgraph inner)
TWINWARP_SET_IN_EXEC(cuGraphExecEventWaitNodeSetEvent, wait_on(event), CUevent event)
TWINWARP_SET_IN_EXEC(cuGraphExecEventRecordNodeSetEvent, record_of(event), CUevent event)

CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count) {
  return add(node, graph, after, count, {CU_GRAPH_NODE_TYPE_EMPTY});
}

CUresult cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                CUDA_MEM_ALLOC_NODE_PARAMS* given) {
  return guarded([&] {
    CUgraphNodeParams params{
        .type = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
        .alloc = {out(given).poolProps, given->accessDescs, given->accessDescCount, given->bytesize}};
    const CUresult result = cuGraphAddNode(node, graph, after, nullptr, count, &params);
    given->dptr = params.alloc.dptr;
    return result;
  });
}

CUresult cuGraphAddMemFreeNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                               CUdeviceptr address) {
  return add(node, graph, after, count, {.type = CU_GRAPH_NODE_TYPE_MEM_FREE, .free = {address}});
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* params) { return get(node, params); }
CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* params) { return get(node, params); }
CUresult cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS* params) { return get(node, params); }

CUresult cuGraphEventWaitNodeGetEvent(CUgraphNode node, CUevent* event) {
  return with_graphs([&] { out(event) = node_at(node).as<EventWait>().handle; });
}

CUresult cuGraphEventRecordNodeGetEvent(CUgraphNode node, CUevent* event) {
  return with_graphs([&] { out(event) = node_at(node).as<EventRecord>().handle; });
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode handle, CUgraph* graph) {
  return with_graphs([&] {
    Node& node = node_at(handle);
    node.as<Child>();
    out(graph) = node.inner.front()->handle;
  });
}

CUresult cuGraphBatchMemOpNodeGetParams(CUgraphNode handle, CUDA_BATCH_MEM_OP_NODE_PARAMS* params) {
  return with_graphs([&] {
    Node& node = node_at(handle);
    auto& operations = node.as<Batch>().operations;
    out(params) = {alive(*node.work.context)->handle, static_cast<unsigned>(operations.size()), operations.data()};
  });
}
