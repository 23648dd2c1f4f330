// A filter of five taps reads a sixth weight, from the constant array that follows.
// expect: out-of-bounds
#include "../../common/buffer.h"

__constant__ int weights[5] = {1, 4, 6, 4, 1};
__constant__ int offsets[5] = {0, 1, 2, 3, 4};

__global__ void filter(int taps, int* out) {
  int sum = offsets[threadIdx.x % 5];
  for (int k = 0; k <= taps; ++k) sum += weights[k];  // fault
  out[threadIdx.x] = sum;
}

int main() {
  Buffer<int> out(32);
  filter<<<1, 32>>>(5, out);
  return 0;
}
