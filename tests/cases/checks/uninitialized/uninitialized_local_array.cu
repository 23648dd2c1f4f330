// A local histogram is counted into, but only half of it was cleared.
// expect: uninitialized
#include "../../common/buffer.h"

__global__ void count(const int* in, int cleared, int* out) {
  int bins[16];
  for (int b = 0; b < cleared; ++b) bins[b] = 0;
  for (int k = 0; k < 16; ++k) ++bins[in[k]];  // fault
  out[threadIdx.x] = 3 * bins[in[threadIdx.x]];  // fault
}

int main() {
  Buffer<int> in(16, 0, 1), out(16);
  count<<<1, 16>>>(in, 8, out);
  return 0;
}
