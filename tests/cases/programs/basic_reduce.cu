// Reductions and scans: dynamic shared memory, warp shuffles, votes, and blocks that end in a partial warp.
#include <numeric>

#include "../common/case.h"

constexpr int kCount = 40009;

// Works for any block size.
__global__ void treeSum(const float* in, int count, float* partial) {
  extern __shared__ float sums[];
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) sum += in[i];
  sums[threadIdx.x] = sum;
  __syncthreads();
  for (unsigned live = blockDim.x; live > 1;) {
    const unsigned half = (live + 1) / 2;
    if (threadIdx.x + half < live) sums[threadIdx.x] += sums[threadIdx.x + half];
    __syncthreads();
    live = half;
  }
  if (threadIdx.x == 0) partial[blockIdx.x] = sums[0];
}

__global__ void shuffleSum(const int* in, unsigned long long* total) {
  __shared__ long long warpSums[32];
  const int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  long long sum = i < kCount ? in[i] : 0;
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(kFullWarp, sum, offset);
  if (lane == 0) warpSums[warp] = sum;
  __syncthreads();
  if (warp != 0) return;
  sum = lane < blockDim.x / warpSize ? warpSums[lane] : 0;
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(kFullWarp, sum, offset);
  if (lane == 0) atomicAdd(total, static_cast<unsigned long long>(sum));
}

// An inclusive scan of each block's elements; the last warp may be partial.
__global__ void blockScan(const int* in, int* out) {
  extern __shared__ int warpTotals[];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const int lanes = min(32, static_cast<int>(blockDim.x) - warp * 32);
  const unsigned mask = kFullWarp >> (32 - lanes);
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = i < kCount ? in[i] : 0;
  for (int offset = 1; offset < 32; offset *= 2) {
    const int below = __shfl_up_sync(mask, sum, offset);
    if (lane >= offset) sum += below;
  }
  const int total = __shfl_sync(mask, sum, lanes - 1);
  if (lane == 0) warpTotals[warp] = total;
  __syncthreads();
  for (int w = 0; w < warp; ++w) sum += warpTotals[w];
  if (i < kCount) out[i] = sum;
}

__global__ void countAbove(const int* in, int threshold, int* byBallot, int* byBarrier) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const bool above = i < kCount && in[i] > threshold;
  const unsigned votes = __ballot_sync(kFullWarp, above);
  if (__any_sync(kFullWarp, above) && threadIdx.x % 32 == __ffs(votes) - 1) atomicAdd(byBallot, __popc(votes));
  const int inBlock = __syncthreads_count(above);
  if (threadIdx.x == 0) atomicAdd(byBarrier, inBlock);
}

int main() {
  Random random(3);
  const auto floats = random.floats(kCount, 0, 1);
  DeviceArray<float> dFloats(floats), partial(23), sum(1);
  for (int threads : {1, 100, 256, 1024}) {
    treeSum<<<23, threads, threads * sizeof(float)>>>(dFloats, kCount, partial);
    treeSum<<<1, 23, 23 * sizeof(float)>>>(partial, 23, sum);
    finishKernels();
    reportNear("tree" + std::to_string(threads), sum.host(), {std::accumulate(floats.begin(), floats.end(), 0.0)}, 1e-5);
  }

  const auto values = random.integers<int>(kCount, -1000000, 2000000);
  DeviceArray<int> dValues(values), scanned(kCount), counts(2);
  DeviceArray<unsigned long long> total(1);
  total.fillBytes(0);
  shuffleSum<<<ceilDiv(kCount, 384), 384>>>(dValues, total);
  finishKernels();
  reportValue("shuffle_sum", total.at(0), std::accumulate(values.begin(), values.end(), 0ll));

  for (int threads : {19, 128, 205}) {
    blockScan<<<ceilDiv(kCount, threads), threads, ceilDiv(threads, 32) * sizeof(int)>>>(dValues, scanned);
    finishKernels();
    auto want = values;
    for (int i = 0; i < kCount; ++i)
      if (i % threads) want[i] += want[i - 1];
    reportEqual("scan" + std::to_string(threads), scanned.host(), want);
  }

  constexpr int kThreshold = 1900000;
  counts.fillBytes(0);
  countAbove<<<ceilDiv(kCount, 160), 160>>>(dValues, kThreshold, counts, counts + 1);
  finishKernels();
  const auto above = std::count_if(values.begin(), values.end(), [](int value) { return value > kThreshold; });
  reportValue("count_by_ballot", counts.at(0), above);
  reportValue("count_by_barrier", counts.at(1), above);
  return exitStatus();
}
