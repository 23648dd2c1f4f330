// This program has a race that an H100 forgives: a block sum is called twice, with no barrier after its last read.
// The first warp's next write to slot 0 is several shuffles away, so on a GPU the other warps have read it by then.
// check-finds: race
#include "../common/case.h"

constexpr int kRows = 16, kThreads = 256;

__device__ float warpSum(float x) {
  for (int d = 16; d > 0; d /= 2) x += __shfl_xor_sync(kFullWarp, x, d);
  return x;
}

__device__ float blockSum(float x) {
  __shared__ float slots[kThreads / 32];
  x = warpSum(x);
  if (threadIdx.x % 32 == 0) slots[threadIdx.x / 32] = x;
  __syncthreads();
  if (threadIdx.x < 32) {
    x = warpSum(threadIdx.x < kThreads / 32 ? slots[threadIdx.x] : 0);
    if (threadIdx.x == 0) slots[0] = x;
  }
  __syncthreads();
  return slots[0];
}

__global__ void standardize(float* rows) {
  float& x = rows[blockIdx.x * kThreads + threadIdx.x];
  const float centered = __fsub_rn(x, blockSum(x) / kThreads);
  x = centered * rsqrtf(blockSum(centered * centered) / kThreads);
}

int main() {
  DeviceArray<float> rows(Random(23).floats(kRows * kThreads, 0, 4));
  standardize<<<kRows, kThreads>>>(rows);
  finishKernels();
  printBits("standardized", rows.host());
  return exitStatus();
}
