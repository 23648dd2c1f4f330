// A graph leaves its result allocated, and the stream frees it before its last use.
// expect: use-after-free
#include "../../common/buffer.h"

__global__ void fill(int* result) { result[threadIdx.x] = threadIdx.x; }

__global__ void copy(const int* result, int* out) {
  out[threadIdx.x] = result[threadIdx.x];  // fault
}

int main() {
  Stream stream;
  Buffer<int> out(32);
  int* result;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&result, out.bytes(), stream);
  fill<<<1, 32, 0, stream>>>(result);
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, stream);
  cudaFreeAsync(result, stream);
  copy<<<1, 32, 0, stream>>>(result, out);
  cudaStreamSynchronize(stream);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  return 0;
}
