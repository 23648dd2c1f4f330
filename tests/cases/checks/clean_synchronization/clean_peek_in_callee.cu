// Correct: a function that is not inlined reads the maximum so far, to decide whether an atomic is needed.
// expect: none
#include "../../common/buffer.h"

__device__ __noinline__ int peek(const int* cell) { return *cell; }

__global__ void largest(const int* in, int* best) {
  const int value = in[blockIdx.x * blockDim.x + threadIdx.x];
  if (value > peek(best)) atomicMax(best, value);
}

int main() {
  Buffer<int> in(256, 0, 1), best(1, 0);
  largest<<<4, 64>>>(in, best);
  return best.differs_from([](int) { return 255; });
}
