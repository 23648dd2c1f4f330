// Correct: unset bits that a factor of 0 drops, that lie in the unused half of a pair, or that are only packed.
// expect: none
#include "../../common/buffer.h"

__global__ void masked(const unsigned* in, const unsigned* mask, unsigned* out) {
  out[threadIdx.x] = in[threadIdx.x] * mask[threadIdx.x];
}

__global__ void low_half(unsigned* pairs, unsigned short* out) {
  unsigned sum;
  asm("add.f16x2 %0, %1, %1;" : "=r"(sum) : "r"(pairs[threadIdx.x] & 0xffff0000));
  out[threadIdx.x] = sum;
}

__global__ void pack(const unsigned* in, unsigned* out) {
  out[threadIdx.x] = in[threadIdx.x] << 16;
  out[32 + threadIdx.x] = in[threadIdx.x] << 5 | threadIdx.x;
}

int main() {
  Buffer<unsigned> in(32), mask(32, 0), out(32), packed(64);
  Buffer<unsigned short> halves(32);
  masked<<<1, 32>>>(in, mask, out);
  low_half<<<1, 32>>>(in, halves);
  pack<<<1, 32>>>(in, packed);
  return out.differs_from([](int) { return 0; }) || halves.differs_from([](int) { return 0; });
}
