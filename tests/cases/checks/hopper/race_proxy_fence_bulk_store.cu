// Plain stores fill a tile that a bulk copy then reads. A barrier lies between them, but no proxy fence.
// expect: race
#define STORE "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;"

__device__ unsigned address(const void* shared) { return __cvta_generic_to_shared(shared); }

__global__ void squares(int* out) {
  __shared__ alignas(16) int tile[64];
  const int t = threadIdx.x;
  tile[t] = t * t;  // fault
  __syncthreads();
  if (t == 0) {
    asm volatile(STORE ::"l"(out), "r"(address(tile)) : "memory");  // fault
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
    asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
  }
}

int main() {
  int *out, result[64];
  cudaMalloc(&out, sizeof result);
  squares<<<1, 64>>>(out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  return 0;
}
#undef STORE
