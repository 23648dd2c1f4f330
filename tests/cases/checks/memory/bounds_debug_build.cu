// In a debug build, where every pointer passes through the stack, a callee overruns a shared array.
// expect: out-of-bounds
// nvcc: -G
#include "../../common/buffer.h"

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

// The toolkit's atomics are functions with no lines.
__global__ void count(int* first, int* second) {
  atomicAdd(first + threadIdx.x + 1, 1);   // finds: out-of-bounds
  atomicAdd(second + threadIdx.x + 1, 1);  // finds: out-of-bounds
}

int main() {
  Buffer<int> out(32), first(32, 0), second(32, 0);
  shift<<<1, 32>>>(out);
  count<<<1, 32>>>(first, second);
  return 0;
}
