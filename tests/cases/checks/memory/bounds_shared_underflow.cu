// The first thread reads the element before a shared array.
// expect: out-of-bounds
#include "../../common/buffer.h"

__global__ void differences(int* out) {
  __shared__ int before[32], tile[32];
  const int t = threadIdx.x;
  before[t] = tile[t] = out[t];
  __syncthreads();
  out[t] = before[31 - t] - tile[t - 1];  // fault
}

int main() {
  Buffer<int> out(32, 0, 1);
  differences<<<1, 32>>>(out);
  return 0;
}
