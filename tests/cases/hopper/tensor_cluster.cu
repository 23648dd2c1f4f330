// Thread block clusters: a histogram spread over distributed shared memory, and a ring exchange in a 2D cluster.
#include <cooperative_groups.h>

#include "../common/case.h"

namespace cg = cooperative_groups;

constexpr int kCount = 20000, kBins = 1024, kThreads = 128, kRing = 4, kRounds = 5;

// Each block of a cluster holds a share of the bins.
__global__ void histogram(const int* values, int* bins) {
  extern __shared__ int share[];
  const cg::cluster_group cluster = cg::this_cluster();
  const int perBlock = kBins / cluster.num_blocks();
  for (int bin = threadIdx.x; bin < perBlock; bin += blockDim.x) share[bin] = 0;
  cluster.sync();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kCount; i += gridDim.x * blockDim.x)
    atomicAdd(cluster.map_shared_rank(share, values[i] / perBlock) + values[i] % perBlock, 1);
  cluster.sync();
  for (int bin = threadIdx.x; bin < perBlock; bin += blockDim.x)
    atomicAdd(&bins[cluster.block_rank() * perBlock + bin], share[bin]);
}

// Each round, a block reads from the next block and writes to the one before.
__global__ void __cluster_dims__(2, 2, 1) ring(unsigned* data) {
  __shared__ unsigned mine[kThreads], inbox[kThreads];
  const cg::cluster_group cluster = cg::this_cluster();
  const unsigned rank = cluster.block_rank(), t = threadIdx.x;
  unsigned* slot = data + (cg::this_grid().cluster_rank() * kRing + rank) * kThreads + t;
  mine[t] = *slot + blockIdx.y * 16 + blockIdx.x;
  for (int round = 0; round < kRounds; ++round) {
    cluster.sync();
    const unsigned theirs = cluster.map_shared_rank(mine, (rank + 1) % kRing)[kThreads - 1 - t];
    cluster.map_shared_rank(inbox, (rank + kRing - 1) % kRing)[t] = theirs * 3;
    cluster.barrier_arrive();
    const unsigned own = mine[t] ^ round;
    cluster.barrier_wait();
    mine[t] = own + inbox[t];
  }
  *slot = mine[t];
}

cudaError_t launchHistogram(unsigned blocks, unsigned clusterSize, const int* values, int* bins) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {clusterSize, 1, 1};
  const cudaLaunchConfig_t config{blocks, kThreads, kBins / clusterSize * sizeof(int), 0, &attribute, 1};
  return cudaLaunchKernelEx(&config, histogram, values, bins);
}

int main() {
  Random random(32);
  const auto values = random.integers<int>(kCount, 0, kBins - 1);
  std::vector<int> counts(kBins);
  for (int value : values) ++counts[value];
  DeviceArray<int> dValues(values), bins(kBins);
  for (unsigned clusterSize : {1, 2, 8}) {
    bins.fillBytes(0);
    CHECK(launchHistogram(16, clusterSize, dValues, bins));
    finishKernels();
    reportEqual("histogram" + std::to_string(clusterSize), bins.host(), counts);
  }

  constexpr int kClusters = 3;
  auto want = random.integers<unsigned>(kClusters * kRing * kThreads, 0, 1 << 20);
  DeviceArray<unsigned> data(want);
  ring<<<dim3(2 * kClusters, 2), kThreads>>>(data);
  finishKernels();
  for (size_t i = 0; i < want.size(); ++i) {
    const int cluster = i / kThreads / kRing, rank = i / kThreads % kRing;
    want[i] += rank / 2 * 16 + cluster * 2 + rank % 2;
  }
  for (int round = 0; round < kRounds; ++round) {
    const auto old = want;
    for (size_t i = 0; i < want.size(); ++i) {
      const int block = i / kThreads, source = block / kRing * kRing + (block + 2) % kRing;
      want[i] = (old[i] ^ round) + 3 * old[source * kThreads + kThreads - 1 - i % kThreads];
    }
  }
  reportEqual("ring", data.host(), want);
  printExact("refused.ragged_grid", launchHistogram(10, 4, dValues, bins));
  printExact("refused.large_cluster", launchHistogram(32, 32, dValues, bins));
  return exitStatus();
}
