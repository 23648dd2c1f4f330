// In a debug build, where every pointer passes through the stack, a callee overruns a shared array.
// expect: out-of-bounds
// nvcc: -G
#include "buffer.h"

__device__ void put(int* row, int column, int value) {
  row[column] = value;  // fault
}

__global__ void shift(int* out) {
  __shared__ int row[32], other[32];
  other[threadIdx.x] = 0;
  __syncthreads();
  put(row, threadIdx.x + 1, 7);  // fault
  __syncthreads();
  out[threadIdx.x] = row[1] + other[5];
}

int main() {
  Buffer<int> out(32);
  shift<<<1, 32>>>(out);
}
