// Both halves of a warp synchronise under the mask of the lower half.
// expect: bad-mask
#include "../../common/buffer.h"

__global__ void halves(unsigned mask, int* out) {
  out[threadIdx.x] = 1;
  __syncwarp(mask);  // fault
}

int main() {
  Buffer<int> out(32);
  halves<<<1, 32>>>(0xffff, out);
  return 0;
}
