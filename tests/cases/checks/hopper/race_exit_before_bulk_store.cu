// A block ends while its bulk store may still be reading shared memory, which the next block then gets.
// expect: race
#define STORE "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;"

__device__ unsigned address(const void* shared) { return __cvta_generic_to_shared(shared); }

__global__ void number(int* out) {
  __shared__ alignas(16) int tile[64];
  tile[threadIdx.x] = blockIdx.x * 64 + threadIdx.x;
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0) {
    asm volatile(STORE ::"l"(out + blockIdx.x * 64), "r"(address(tile)) : "memory");  // fault
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
  }
}

int main() {
  int *out, result[4 * 64];
  cudaMalloc(&out, sizeof result);
  number<<<4, 64>>>(out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  return 0;
}
#undef STORE
