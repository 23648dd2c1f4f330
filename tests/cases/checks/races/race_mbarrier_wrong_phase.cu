// The consumer waits for parity 1, which a new mbarrier passes at once.
// expect: race
#include "../../common/buffer.h"
#include "../../common/mbarrier.h"

__global__ void hand_over(int* out) {
  __shared__ Barrier full;
  __shared__ int slots[32];
  const int lane = threadIdx.x % 32;
  if (threadIdx.x == 0) init(&full, 64);
  if (threadIdx.x < 32) slots[lane] = 0;
  __syncthreads();
  if (threadIdx.x < 32) {
    slots[lane] = lane + 1;  // fault
    arrive(&full);
  } else {
    wait(&full, 1);
    out[lane] = slots[lane];  // fault
    arrive(&full);
  }
}

int main() {
  Buffer<int> out(32);
  hand_over<<<1, 64>>>(out);
  return 0;
}
