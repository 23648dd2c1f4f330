// Slots that were never set are copied along with the rest, which only the strict option reports.
// expect: uninitialized
// flags: --check-strict
#include "../../common/buffer.h"

__global__ void copy(const int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x];  // fault
}

int main() {
  Buffer<int> in(32), out(32);
  cudaMemset(in, 0, in.bytes() / 2);
  copy<<<1, 32>>>(in, out);
  return 0;
}
