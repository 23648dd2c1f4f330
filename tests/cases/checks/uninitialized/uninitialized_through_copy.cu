// A copy on the device does not set what was never set.
// expect: uninitialized
#include "../../common/buffer.h"

__global__ void sum(const int* in, int* total) {
  atomicAdd(total, in[threadIdx.x] + 1);  // fault
}

int main() {
  Buffer<int> half_set(64), copy(64, 0), total(1, 0);
  cudaMemset(half_set, 0, half_set.bytes() / 2);
  cudaMemcpy(copy, half_set, copy.bytes(), cudaMemcpyDeviceToDevice);
  sum<<<1, 64>>>(copy, total);
  return 0;
}
