// A non-blocking stream does not wait for the legacy stream's memset.
// expect: race
#include "../../common/buffer.h"

__global__ void count(int* total) {
  atomicAdd(total, 1);  // fault
}

int main() {
  Stream stream(cudaStreamNonBlocking);
  Buffer<int> total(1, 5);
  cudaMemsetAsync(total, 0, total.bytes(), cudaStreamLegacy);
  count<<<1, 32, 0, stream>>>(total);
  cudaDeviceSynchronize();
  return 0;
}
