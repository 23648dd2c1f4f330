// Cooperative groups' tiles of more than a warp, whose state lies in the shared memory that the system reserves.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "../common/case.h"

namespace cg = cooperative_groups;

constexpr int kTile = 64, kCount = 3 * 256;

__global__ void tileSums(int* out) {
  const auto tile = cg::tiled_partition<kTile>(cg::this_thread_block());
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = cg::reduce(tile, i, cg::plus<int>()) + tile.shfl(i, 40);
}

int main() {
  DeviceArray<int> out(kCount);
  tileSums<<<3, 256>>>(out);
  finishKernels();
  std::vector<int> want(kCount);
  for (int i = 0; i < kCount; ++i) {
    const int first = i / kTile * kTile;
    want[i] = kTile * first + kTile * (kTile - 1) / 2 + first + 40;
  }
  verify("sums.match_host", out.host() == want);
  return exitStatus();
}
