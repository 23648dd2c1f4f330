// Doubles are carved from dynamic shared memory after an odd number of ints.
// expect: misaligned
#include "../../common/buffer.h"

__global__ void carve(int ints, double* out) {
  extern __shared__ int memory[];
  double* values = reinterpret_cast<double*>(memory + ints);
  values[threadIdx.x] = threadIdx.x;  // fault
  __syncthreads();
  out[threadIdx.x] = values[31 - threadIdx.x];
}

int main() {
  Buffer<double> out(32);
  carve<<<1, 32, 512>>>(3, out);
  return 0;
}
