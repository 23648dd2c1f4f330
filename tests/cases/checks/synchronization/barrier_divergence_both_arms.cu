// Odd and even lanes each meet at a __syncthreads() of their own. May hang a GPU.
// expect: barrier-divergence
#include "../../common/buffer.h"

__global__ void exchange(int* out) {
  __shared__ int slots[64];
  const int t = threadIdx.x;
  if (t % 2 == 0) {
    slots[t] = out[t];
    __syncthreads();  // fault
    atomicAdd(&out[t], slots[t + 1]);
  } else {
    slots[t] = atomicExch(&out[t], 0);
    __syncthreads();  // fault
    out[t] = slots[t - 1];
  }
}

int main() {
  Buffer<int> out(64, 0, 1);
  exchange<<<1, 64>>>(out);
  return 0;
}
