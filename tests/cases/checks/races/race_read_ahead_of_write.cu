// A barrier is missing, so a warp may also read a cell that is not written yet. That is one bug.
// expect: race
#include "../../common/buffer.h"

__global__ void reverse(const int* in, int* out) {
  __shared__ int tile[128];
  tile[threadIdx.x] = in[threadIdx.x];             // fault
  out[threadIdx.x] = 2 * tile[127 - threadIdx.x] + 1;  // fault
}

int main() {
  Buffer<int> in(128, 0, 1), out(128);
  reverse<<<1, 128>>>(in, out);
  return 0;
}
