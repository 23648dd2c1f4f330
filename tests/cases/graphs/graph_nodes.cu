// What each kind of node does at a launch, and how long a user object lives.
// nvcc: -lcuda
// check-finds: leak
#include <atomic>
#include <chrono>
#include <thread>

#include "graphs.h"

__device__ int table[4];
int *data, *pinned;
cudaStream_t stream;
cudaGraphNode_t node;
std::atomic<int> destroyed;

// It gives up, so that branches that run one after the other fail and do not hang.
__global__ void meet(volatile int* mine, volatile int* other, int* met) {
  *mine = 1;
  for (int turn = 0; turn < 2000000 && !*other; ++turn) __nanosleep(1000);
  atomicAdd(met, *other);
}

int run(cudaGraphExec_t exec) {
  CHECK(cudaMemsetAsync(data, 0, 64, stream));
  CHECK(cudaGraphLaunch(exec, stream));
  CHECK(cudaStreamSynchronize(stream));
  return download(data, 1)[0];
}

void pageableCopies() {
  static int host[4], back[4];
  cudaGraph_t graph = newGraph();
  const cudaHostNodeParams write{[](void*) { host[0] += 5, host[2] += 7; }};
  CHECK(cudaGraphAddHostNode(&node, graph, nullptr, 0, &write));
  const cudaMemcpy3DParms column{0, {}, {host, 8, 8, 2}, 0, {}, {data, 4, 4, 2}, {4, 2, 1}, cudaMemcpyHostToDevice};
  CHECK(cudaGraphAddMemcpyNode(&node, graph, Nodes{node}.data(), 1, &column));
  cudaMemcpy3DParms got;
  SHOW(cudaGraphMemcpyNodeGetParams(node, &got), got.srcPtr.ptr == host && got.extent.height == 2 ? got.kind : -1);
  CHECK(cudaGraphAddMemcpyNodeToSymbol(&node, graph, Nodes{node}.data(), 1, table, data, 8, 4, cudaMemcpyDefault));
  CHECK(cudaGraphAddMemcpyNodeFromSymbol(&node, graph, Nodes{node}.data(), 1, back, table, 16, 0, cudaMemcpyDefault));
  cudaGraphExec_t exec = instantiate(graph);
  run(exec), run(exec);
  SHOW(back[1] * 100 + back[2]);
}

void branches() {
  cudaGraph_t graph = newGraph();
  for (int i : {0, 1}) addKernel<volatile int*, volatile int*>(graph, {}, meet, data + 1 + i, data + 2 - i, data);
  SHOW(run(instantiate(graph)));

  graph = newGraph();
  Nodes layer;
  for (int depth = 0; depth < 3; ++depth) {
    const Nodes before = layer;
    layer.clear();
    for (int i = 0; i < 300; ++i) layer.push_back(addKernel(graph, before, add, data, i));
    layer = {addKernel(graph, layer, scale, data, 2)};
  }
  cudaGraphExec_t exec = instantiate(graph);
  SHOW(run(exec));
  CHECK(cudaGraphLaunch(exec, stream));
  CHECK(cudaGraphLaunch(exec, newStream()));
  CHECK(cudaGraphExecDestroy(exec));
  finishKernels();
  SHOW(download(data, 1)[0]);
}

void edits() {
  cudaGraph_t inner = newGraph(), outer = newGraph(), embedded, clone;
  cudaGraphNode_t first = addKernel(inner, {}, add, data, 3), child, twin;
  cudaGraphNode_t second = addKernel(inner, {first}, scale, data, 5);
  cudaKernelNodeParams params;
  CHECK(cudaGraphKernelNodeGetParams(second, &params));
  SHOW(params.func == (void*)scale ? *static_cast<int*>(params.kernelParams[1]) : -1);
  CHECK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, inner));
  CHECK(cudaGraphChildGraphNodeGetGraph(child, &embedded));
  SHOW(cudaGraphNodeFindInClone(&twin, second, embedded));
  cudaGraphExec_t exec = instantiate(outer);
  SHOW(run(exec));
  params.func = reinterpret_cast<void*>(add);
  CHECK(cudaGraphKernelNodeSetParams(second, &params));
  SHOW(run(exec));
  SHOW(cudaGraphExecChildGraphNodeSetParams(exec, child, inner));
  SHOW(run(exec));
  size_t count = 1;
  CHECK(cudaGraphGetRootNodes(embedded, &twin, &count));
  SHOW(cudaGraphNodeSetEnabled(exec, twin, 0));
  SHOW(run(exec));
  cudaGraphExecUpdateResultInfo info;
  SHOW(cudaGraphExecUpdate(exec, outer, &info));
  SHOW(run(exec));
  CHECK(cudaGraphClone(&clone, inner));
  CHECK(cudaGraphNodeFindInClone(&twin, first, clone));
  CHECK(cudaGraphDestroyNode(twin));
  SHOW(run(instantiate(clone)));
  SHOW(cudaGraphExecChildGraphNodeSetParams(exec, child, clone));
  cudaGraphNodeParams moved{cudaGraphNodeTypeGraph};
  moved.graph = {clone, cudaGraphChildGraphOwnershipMove};
  SHOW(cudaGraphAddNode(&node, outer, &child, nullptr, 1, &moved));
  SHOW(cudaGraphDestroy(clone));
  SHOW(run(instantiate(outer)));
  cudaGraphNode_t last = addEmpty(inner, {second, first});
  addEmpty(inner, {first});
  addEmpty(inner, {last});
  showShape("before", inner);
  CHECK(cudaGraphDestroyNode(second));
  showShape("after", inner);
}

void eventsAndValues() {
  cudaGraph_t producer = newGraph(), consumer = newGraph();
  cudaEvent_t event = newEvent(), got;
  CUstreamBatchMemOpParams write{CU_STREAM_MEM_OP_WRITE_VALUE_32};
  write.writeValue.address = CUdeviceptr(data), write.writeValue.value = 6;
  CUDA_BATCH_MEM_OP_NODE_PARAMS batch{nullptr, 1, &write};
  CHECK(cuCtxGetCurrent(&batch.ctx));
  CHECK(cuGraphAddBatchMemOpNode(&node, producer, nullptr, 0, &batch));
  SHOW(batch = {}, cuGraphBatchMemOpNodeGetParams(node, &batch), batch.paramArray[0].writeValue.value);
  CHECK(cudaGraphAddEventRecordNode(&node, producer, Nodes{node}.data(), 1, event));
  CHECK(cudaGraphAddEventWaitNode(&node, consumer, nullptr, 0, event));
  SHOW(cudaGraphEventWaitNodeGetEvent(node, &got), got == event);
  addKernel(consumer, {node}, scale, data, 7);
  CHECK(cudaGraphLaunch(instantiate(producer), newStream()));
  CHECK(cudaGraphLaunch(instantiate(consumer), stream));
  CHECK(cudaStreamSynchronize(stream));
  SHOW(cudaEventQuery(event));
  SHOW(download(data, 1)[0]);
}

void userObject() {
  cudaUserObject_t object;
  cudaGraph_t graph = newGraph(), clone;
  const cudaHostNodeParams look{[](void*) { *pinned = destroyed; }};
  CHECK(cudaGraphAddHostNode(&node, graph, nullptr, 0, &look));
  CHECK(cudaUserObjectCreate(&object, pinned, [](void*) { ++destroyed; }, 1, cudaUserObjectNoDestructorSync));
  CHECK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  CHECK(cudaGraphClone(&clone, graph));
  CHECK(cudaGraphDestroy(graph));
  cudaGraphExec_t exec = instantiate(clone);
  CHECK(cudaGraphDestroy(clone));
  CHECK(cudaGraphLaunch(exec, stream));
  CHECK(cudaGraphExecDestroy(exec));
  finishKernels();
  SHOW(*pinned);
  for (int turn = 0; turn < 500 && !destroyed; ++turn) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  SHOW(destroyed.load());
}

int main() {
  CHECK(cudaMalloc(&data, 64));
  CHECK(cudaMallocHost(&pinned, 4));
  stream = newStream();
  pageableCopies();
  branches();
  edits();
  userObject();
  eventsAndValues();
}
