// The producer arrives at the named barrier first, and writes afterwards.
// expect: race
#include "../../common/buffer.h"

__global__ void hand_over(int* out) {
  __shared__ int slots[32];
  const int lane = threadIdx.x % 32;
  if (threadIdx.x < 32) slots[lane] = 0;
  __syncthreads();
  if (threadIdx.x < 32) {
    asm volatile("bar.arrive 1, 64;" ::: "memory");
    slots[lane] = lane + 1;  // fault
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[lane] = slots[lane];  // fault
  }
}

int main() {
  Buffer<int> out(32);
  hand_over<<<1, 64>>>(out);
  return 0;
}
