// A flag is released and acquired with a cluster's scope, but the reader is in the next cluster.
// expect: race
__global__ void __cluster_dims__(2) handOver(int reader, int* message, int* flag, int* out) {
  if (blockIdx.x == 0) {
    *message = 42;
    asm volatile("st.release.cluster.b32 [%0], 1;" ::"l"(flag) : "memory");  // fault
  } else if (blockIdx.x == reader) {
    for (int ready = 0; !ready;) asm volatile("ld.acquire.cluster.b32 %0, [%1];" : "=r"(ready) : "l"(flag) : "memory");  // fault
    *out = *message;
  }
}

int main() {
  int *cells, result;
  cudaMalloc(&cells, 3 * sizeof(int));
  cudaMemset(cells, 0, 3 * sizeof(int));
  handOver<<<4, 1>>>(2, cells, cells + 1, cells + 2);
  cudaMemcpy(&result, cells + 2, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(cells);
  return 0;
}
