// A value that was never set is staged in shared memory, where another thread takes it for an index.
// expect: uninitialized
#include "../../common/buffer.h"

__global__ void gather(const int* index, const int* table, int* out) {
  __shared__ int staged[64];
  staged[threadIdx.x] = index[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = table[staged[63 - threadIdx.x] & 15];  // fault
}

int main() {
  Buffer<int> index(64), table(16, 0, 1), out(64);
  cudaMemset(index, 0, 63 * sizeof(int));
  gather<<<1, 64>>>(index, table, out);
  return 0;
}
