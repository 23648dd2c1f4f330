// A flag announces a bulk store after `wait_group.read`, which says that the source was read, and not that the data has landed.
// expect: race
#define STORE "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 128;"

__device__ unsigned address(const void* shared) { return __cvta_generic_to_shared(shared); }

__global__ void handOver(int* message, int* flag, int* out) {
  __shared__ alignas(16) int tile[32];
  const int t = threadIdx.x;
  if (blockIdx.x == 0) {
    tile[t] = t + 1;
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    if (t != 0) return;
    asm volatile(STORE ::"l"(message), "r"(address(tile)) : "memory");  // fault
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    asm volatile("fence.proxy.async;" ::: "memory");
    asm volatile("st.release.gpu.b32 [%0], 1;" ::"l"(flag) : "memory");
  } else {
    for (int ready = 0; !ready;) asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(ready) : "l"(flag) : "memory");
    out[t] = message[t];  // fault
  }
}

int main() {
  int *message, *flag, *out, result[32];
  cudaMalloc(&message, sizeof result);
  cudaMalloc(&out, sizeof result);
  cudaMalloc(&flag, sizeof(int));
  cudaMemset(message, 0, sizeof result);
  cudaMemset(flag, 0, sizeof(int));
  handOver<<<2, 32>>>(message, flag, out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(message);
  cudaFree(flag);
  cudaFree(out);
  return 0;
}
#undef STORE
