// Correct: slots that were never set pass through a copy, shared memory, a call and a shuffle, and are then dropped.
// expect: none
#include "../../common/buffer.h"

__device__ __noinline__ int pick(int value, bool is_valid) { return is_valid ? value : 0; }

__global__ void sum(const int* in, int count, int* total) {
  __shared__ int staged[32];
  const int t = threadIdx.x;
  staged[t] = in[t];
  __syncwarp();
  const int neighbor = __shfl_xor_sync(0xffffffff, staged[31 - t], 1);
  atomicAdd(total, pick(neighbor, 31 - (t ^ 1) < count));
}

int main() {
  Buffer<int> values(20, 1, 1), partly_set(32), copy(32), total(1, 0);
  cudaMemcpy(partly_set, values, values.bytes(), cudaMemcpyDeviceToDevice);
  cudaMemcpy(copy, partly_set, copy.bytes(), cudaMemcpyDeviceToDevice);
  sum<<<1, 32>>>(copy, 20, total);
  return total.differs_from([](int) { return 210; });
}
