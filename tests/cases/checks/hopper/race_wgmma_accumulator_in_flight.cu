// Two groups are committed, and the wait leaves one in flight. Its accumulator is stored along with the other's.
// expect: race
// nvcc: -gencode arch=compute_90a,code=compute_90a
#include "../../common/buffer.h"

__device__ void multiply(float (&sums)[4], const float* tile) {
  const unsigned long long matrix = __cvta_generic_to_shared(tile) >> 4 | 8ULL << 16 | 16ULL << 32;
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%0, %1, %2, %3}, %4, %4, 1, 1, 1;"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]) : "l"(matrix) : "memory");
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

__global__ void products(float* out) {
  __shared__ alignas(128) float tile[512];
  for (int i = threadIdx.x; i < 512; i += 128) tile[i] = 1;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  float first[4] = {}, second[4] = {};
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  multiply(first, tile);
  multiply(second, tile);
  asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
  out[threadIdx.x] = first[0];
  out[128 + threadIdx.x] = second[0];  // fault
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

int main() {
  Buffer<float> out(256);
  products<<<1, 128>>>(out);
}
