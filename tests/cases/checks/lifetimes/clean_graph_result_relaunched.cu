// Correct: a graph leaves its result allocated, which is freed in each of the three ways before the next launch.
// expect: none
#include "../../common/buffer.h"

__global__ void fill(int* result) { result[threadIdx.x] = threadIdx.x; }

int main() {
  Stream stream;
  int* result;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&result, 32 * sizeof(int), stream);
  fill<<<1, 32, 0, stream>>>(result);
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
  cudaGraphLaunch(executable, stream);
  cudaGraphLaunch(executable, stream);
  cudaFreeAsync(result, stream);
  cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  return cudaFree(result) || cudaGetLastError();
}
