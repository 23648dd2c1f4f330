// Correct by custom: many threads and blocks raise the same flags, in shared and in global memory.
// expect: none
#include "../../common/buffer.h"

__global__ void any_odd(const int* in, int* found) {
  __shared__ bool has_odd;
  has_odd = false;
  __syncthreads();
  if (in[blockIdx.x * blockDim.x + threadIdx.x] % 2 != 0) has_odd = true;
  __syncthreads();
  if (has_odd) *found = 1;
}

int main() {
  Buffer<int> in(192, 0, 1), found(1, 0);
  any_odd<<<3, 64>>>(in, found);
  return found.differs_from([](int) { return 1; });
}
