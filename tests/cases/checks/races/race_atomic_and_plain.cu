// One thread clears a shared counter while others already add to it.
// expect: race
#include "../../common/buffer.h"

__global__ void count(int* out) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;  // fault
  atomicAdd(&total, threadIdx.x);  // fault
  __syncthreads();
  if (threadIdx.x == 0) *out = total;
}

int main() {
  Buffer<int> out(1);
  count<<<1, 64>>>(out);
  return 0;
}
