// Threads arrive at an mbarrier that no mbarrier.init has made.
// expect: mbarrier
#include "../../common/mbarrier.h"

__global__ void meet() {
  __shared__ Barrier barrier;
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(&barrier)) : "memory");  // fault
}

int main() {
  meet<<<1, 32>>>();
  cudaDeviceSynchronize();
  return 0;
}
