// Correct: the body of a graph's conditional node is ordered before what follows the graph in its stream.
// expect: none
__global__ void add(int* total) { *total += 1; }

int main() {
  int *total, seen = 0;
  cudaMalloc(&total, sizeof(int));
  cudaMemset(total, 0, sizeof(int));

  cudaGraph_t graph;
  cudaGraphCreate(&graph, 0);
  cudaGraphNodeParams condition{cudaGraphNodeTypeConditional};
  cudaGraphConditionalHandleCreate(&condition.conditional.handle, graph, 1, cudaGraphCondAssignDefault);
  condition.conditional.type = cudaGraphCondTypeIf;
  condition.conditional.size = 1;
  cudaGraphNode_t node;
  cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &condition);
  void* arguments[] = {&total};
  const cudaKernelNodeParams body{reinterpret_cast<void*>(add), 1, 1, 0, arguments};
  cudaGraphAddKernelNode(&node, condition.conditional.phGraph_out[0], nullptr, 0, &body);

  cudaGraphExec_t launchable;
  cudaGraphInstantiate(&launchable, graph);
  for (int round = 0; round < 3; ++round) {
    cudaGraphLaunch(launchable, nullptr);
    add<<<1, 1>>>(total);
  }
  cudaMemcpy(&seen, total, sizeof seen, cudaMemcpyDeviceToHost);
  cudaFree(total);
  return seen != 6;
}
