// Cooperative groups: tiles of several sizes, coalesced and labelled groups, and a grid that synchronises.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <numeric>

#include "../common/case.h"

namespace cg = cooperative_groups;

constexpr int kBlocks = 4, kThreads = 256, kCount = kBlocks * kThreads, kSteps = 12;

template <int Size>
__global__ void tiles(const int* in, int* out) {
  const auto tile = cg::tiled_partition<Size>(cg::this_thread_block());
  const int i = cg::this_grid().thread_rank();
  const int largest = cg::reduce(tile, in[i], cg::greater<int>());
  out[i] = cg::exclusive_scan(tile, in[i]) + 3 * largest + 5 * tile.shfl(in[i], Size - 1) + tile.meta_group_rank();
}

template <int Size>
void runTiles(const std::vector<int>& values, const int* in) {
  DeviceArray<int> out(kCount);
  tiles<Size><<<kBlocks, kThreads>>>(in, out);
  finishKernels();
  std::vector<int> want(kCount);
  for (int i = 0; i < kCount; ++i) {
    const int* first = &values[i / Size * Size];
    want[i] = std::accumulate(first, &values[i], 0) + 3 * *std::max_element(first, first + Size) + 5 * first[Size - 1] +
              i % kThreads / Size;
  }
  reportEqual("tile" + std::to_string(Size), out.host(), want);
}

// One atomic for the threads that happen to be together; the set that is kept does not depend on which those are.
__global__ void keepOdd(const int* in, int* kept, int* count) {
  const int value = in[cg::this_grid().thread_rank()];
  if (value % 2 == 0) return;
  const cg::coalesced_group group = cg::coalesced_threads();
  const int base = group.thread_rank() == 0 ? atomicAdd(count, group.size()) : 0;
  kept[group.shfl(base, 0) + group.thread_rank()] = value;
}

__global__ void sumByLabel(const int* in, int* out) {
  const int i = cg::this_grid().thread_rank();
  const auto peers = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), in[i] % 5);
  out[i] = cg::reduce(peers, in[i], cg::plus<int>()) * 32 + peers.thread_rank();
}

// Each step reads what other blocks wrote in the step before.
__global__ void mix(int* from, int* to) {
  const cg::grid_group grid = cg::this_grid();
  const int i = grid.thread_rank();
  for (int step = 0; step < kSteps; ++step) {
    to[i] = (from[i] + 2 * from[(i + 300) % grid.size()] + from[grid.size() - 1 - i]) % 9973;
    grid.sync();
    int* written = to;
    to = from;
    from = written;
  }
}

int main() {
  auto values = Random(43).integers<int>(kCount, 0, 999);
  DeviceArray<int> in(values), out(kCount), count(std::vector<int>{0});
  runTiles<4>(values, in);
  runTiles<16>(values, in);
  runTiles<32>(values, in);

  keepOdd<<<kBlocks, kThreads>>>(in, out, count);
  finishKernels();
  std::vector<int> kept = download(out.get(), count.at(0)), odd, sums(kCount);
  std::copy_if(values.begin(), values.end(), std::back_inserter(odd), [](int value) { return value % 2; });
  std::sort(kept.begin(), kept.end());
  std::sort(odd.begin(), odd.end());
  reportEqual("coalesced", kept, odd);

  sumByLabel<<<kBlocks, kThreads>>>(in, out);
  finishKernels();
  for (int i = 0; i < kCount; ++i)
    for (int j = i / 32 * 32; j < i / 32 * 32 + 32; ++j)
      if (values[j] % 5 == values[i] % 5) sums[i] += values[j] * 32 + (j < i);
  reportEqual("labelled", out.host(), sums);

  int *from = in, *to = out;
  void* arguments[] = {&from, &to};
  CHECK(cudaLaunchCooperativeKernel(mix, kBlocks, kThreads, arguments));
  finishKernels();
  for (int step = 0; step < kSteps; ++step) {
    const auto old = values;
    for (int i = 0; i < kCount; ++i) values[i] = (old[i] + 2 * old[(i + 300) % kCount] + old[kCount - 1 - i]) % 9973;
  }
  reportEqual("grid_sync", in.host(), values);
  printExact("refused.grid_too_large", cudaLaunchCooperativeKernel(mix, 1 << 20, kThreads, arguments));
  return exitStatus();
}
