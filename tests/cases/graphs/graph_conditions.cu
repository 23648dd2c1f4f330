// Conditional nodes: if, if and else, while and switch, one inside another, and the wrong ways to make them.
// nvcc: -lcuda
// skip-on-gpu: our libraries refuse conditional nodes on a GPU
#include "graphs.h"

using Handle = cudaGraphConditionalHandle;
cudaGraphNode_t node;
cudaGraph_t* bodies;

__global__ void choose(Handle handle, int* from, int modulus) { cudaGraphSetConditional(handle, *from % modulus); }
__global__ void isAbove(Handle handle, int* from, int bound) { cudaGraphSetConditional(handle, *from > bound); }
__global__ void halve(int* value) { *value /= 2; }

Handle newHandle(cudaGraph_t graph, unsigned value = 0, unsigned flags = 0) {
  Handle handle;
  CHECK(cudaGraphConditionalHandleCreate(&handle, graph, value, flags));
  return handle;
}

int addConditional(cudaGraph_t graph, Nodes after, Handle handle, int type, unsigned size) {
  cudaGraphNodeParams params{cudaGraphNodeTypeConditional};
  params.conditional = {handle, cudaGraphConditionalNodeType(type), size};
  const int status = cudaGraphAddNode(&node, graph, after.data(), nullptr, after.size(), &params);
  bodies = params.conditional.phGraph_out;
  return status;
}

// Counts the steps of the Collatz sequence in values[1].
cudaGraph_t collatz(int* values, int step) {
  cudaGraph_t graph = newGraph();
  const Handle goesOn = newHandle(graph, 1, cudaGraphCondAssignDefault), isOdd = newHandle(graph);
  CHECK(addConditional(graph, {}, goesOn, cudaGraphCondTypeWhile, 1));
  cudaGraph_t loop = bodies[0];
  addKernel(loop, {}, add, values + 1, step);
  CHECK(addConditional(loop, {addKernel(loop, {}, choose, isOdd, values, 2)}, isOdd, cudaGraphCondTypeIf, 2));
  addKernel(bodies[0], {addKernel(bodies[0], {}, scale, values, 3)}, add, values, 1);
  addKernel(bodies[1], {}, halve, values);
  addKernel(loop, {node}, isAbove, goesOn, values, 1);
  return graph;
}

int main() {
  DeviceArray<int> values(2);
  const auto run = [&](cudaGraphExec_t exec, int start) {
    values.upload({start, 0});
    CHECK(cudaGraphLaunch(exec, 0));
    return values.at(1);
  };
  cudaGraph_t graph = collatz(values, 1), clone;
  cudaGraphExec_t exec = instantiate(graph), second;
  SHOW(run(exec, 27));
  SHOW(run(exec, 6));
  SHOW(cudaGraphInstantiate(&second, graph));
  SHOW(cudaGraphClone(&clone, graph));
  SHOW(cudaGraphAddChildGraphNode(&node, newGraph(), nullptr, 0, graph));
  cudaGraphExecUpdateResultInfo info;
  SHOW(cudaGraphExecUpdate(exec, collatz(values, 10), &info));
  SHOW(run(exec, 6));

  graph = newGraph();
  Handle handle = newHandle(graph);
  CHECK(addConditional(graph, {addKernel(graph, {}, choose, handle, values.get(), 9)}, handle, cudaGraphCondTypeSwitch, 3));
  cudaStream_t stream = newStream();
  for (int i = 0; i < 3; ++i) {
    CHECK(cudaStreamBeginCaptureToGraph(stream, bodies[i], nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
    add<<<1, 1, 0, stream>>>(values + 1, 10 + i);
    CHECK(cudaStreamEndCapture(stream, nullptr));
  }
  exec = instantiate(graph);
  for (int start = 0; start < 4; ++start) SHOW(run(exec, start));
  SHOW(cudaGraphDestroy(bodies[0]));

  SHOW(addConditional(graph, {}, handle, cudaGraphCondTypeIf, 1));
  graph = newGraph();
  SHOW(cudaGraphConditionalHandleCreate(&handle, graph, 0, 2));
  handle = newHandle(graph);
  cudaGraphInstantiateParams params{};
  SHOW(cudaGraphInstantiateWithParams(&exec, graph, &params));
  SHOW(params.result_out);
  SHOW(addConditional(graph, {}, 0, cudaGraphCondTypeIf, 1));
  SHOW(addConditional(graph, {}, handle, cudaGraphCondTypeIf, 0));
  SHOW(addConditional(graph, {}, handle, cudaGraphCondTypeIf, 3));
  SHOW(addConditional(graph, {}, handle, cudaGraphCondTypeWhile, 2));
  SHOW(addConditional(graph, {}, handle, 3, 1));
  SHOW(addConditional(graph, {}, handle, cudaGraphCondTypeIf, 1));
  const cudaHostNodeParams host{doNothing};
  SHOW(cudaGraphAddHostNode(&node, bodies[0], nullptr, 0, &host));
  SHOW(cudaGraphInstantiateWithParams(&exec, graph, &params));
  SHOW(params.result_out);
}
