// Products of unset values, of which the compiler makes the first a shift.
// expect: uninitialized
#include "../../common/buffer.h"

__global__ void twice(const unsigned* in, unsigned* out) {
  out[threadIdx.x] = in[threadIdx.x] * 2;  // fault
}

__global__ void scale(const unsigned* in, const unsigned* factors, unsigned* out) {
  out[32 + threadIdx.x] = in[32 + threadIdx.x] * factors[threadIdx.x];  // finds: uninitialized
}

// The half that is kept is the unset one.
__global__ void low_half(unsigned* pairs, unsigned short* out) {
  unsigned sum;
  asm("add.f16x2 %0, %1, %1;" : "=r"(sum) : "r"(pairs[threadIdx.x] & 0xffff));
  out[threadIdx.x] = sum;  // finds: uninitialized
}

int main() {
  Buffer<unsigned> in(64), factors(32, 0, 1), out(64);
  Buffer<unsigned short> halves(32);
  twice<<<1, 32>>>(in, out);
  scale<<<1, 32>>>(in, factors, out);
  low_half<<<1, 32>>>(in, halves);
  return 0;
}
