// A captured graph frees its scratch memory one kernel too soon.
// expect: use-after-free
__global__ void fill(int* scratch) { scratch[threadIdx.x] = threadIdx.x; }

__global__ void reverse(const int* scratch, int* out) {
  out[threadIdx.x] = scratch[31 - threadIdx.x];  // fault
}

int main() {
  int *scratch, *out, result[32];
  cudaMalloc(&out, sizeof result);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&scratch, sizeof result, stream);
  fill<<<1, 32, 0, stream>>>(scratch);
  cudaFreeAsync(scratch, stream);
  reverse<<<1, 32, 0, stream>>>(scratch, out);
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (int run = 0; run < 2; ++run) cudaGraphLaunch(executable, stream);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  cudaFree(out);
  return 0;
}
