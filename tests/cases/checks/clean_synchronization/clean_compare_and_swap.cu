// Correct by custom: the CUDA guide's atomic from compare-and-swap, whose first guess is a plain load.
// expect: none
#include "../../common/buffer.h"

__device__ void atomic_add(double* address, double value) {
  auto* word = reinterpret_cast<unsigned long long*>(address);
  unsigned long long old = *word, assumed;
  do {
    assumed = old;
    old = atomicCAS(word, assumed, __double_as_longlong(value + __longlong_as_double(assumed)));
  } while (assumed != old);
}

__global__ void sum(double* total) { atomic_add(total, threadIdx.x); }

int main() {
  Buffer<double> total(1, 0);
  sum<<<3, 64>>>(total);
  return total.differs_from([](int) { return 3 * 2016; });
}
