// An mbarrier expects one more arrival than there are threads. Hangs a GPU.
// expect: deadlock
#include "../../common/mbarrier.h"

#define HAS_ENDED "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }"

__global__ void meet() {
  __shared__ Barrier barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x + 1);
  __syncthreads();
  arrive(&barrier);
  for (int done = 0; !done;) asm volatile(HAS_ENDED : "=r"(done) : "r"(shared_address(&barrier)) : "memory");  // fault
}

int main() {
  meet<<<1, 32>>>();
  cudaDeviceSynchronize();
  return 0;
}
