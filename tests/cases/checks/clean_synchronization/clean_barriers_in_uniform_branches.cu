// Correct: barriers stand in branches and loops that a whole block takes alike, and in a function that is not inlined.
// expect: none
#include "../../common/buffer.h"

__device__ __noinline__ int rotate(int* slots, int value) {
  slots[threadIdx.x] = value;
  __syncthreads();
  value = slots[(threadIdx.x + 1) % 64];
  __syncthreads();
  return value;
}

__global__ void count_down(int* out) {
  __shared__ int slots[64];
  int value = threadIdx.x % 4, rounds = 0;
  if (blockIdx.x == 1) value = rotate(slots, 2 * value);
  for (; __syncthreads_or(value > 0); ++rounds) value = rotate(slots, value - 1);
  if (threadIdx.x == 0) out[blockIdx.x] = rounds;
}

int main() {
  Buffer<int> out(2);
  count_down<<<2, 64>>>(out);
  return out.differs_from([](int b) { return 3 * (b + 1); });
}
