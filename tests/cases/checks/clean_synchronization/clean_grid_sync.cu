// Correct: a cooperative grid rotates an array in place, with a grid barrier after the reads and after the writes.
// expect: none
#include <cooperative_groups.h>

#include "../../common/buffer.h"

constexpr int kBlocks = 4, kBlock = 64, kCount = kBlocks * kBlock;

__global__ void rotate(int* data) {
  const auto grid = cooperative_groups::this_grid();
  const int i = grid.thread_rank();
  for (int step = 0; step < 3; ++step) {
    const int value = data[(i + 70) % kCount];
    grid.sync();
    data[i] = value;
    grid.sync();
  }
}

int main() {
  Buffer<int> data(kCount, 0, 1);
  int* pointer = data;
  void* arguments[] = {&pointer};
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(rotate), kBlocks, kBlock, arguments);
  return data.differs_from([](int i) { return (i + 210) % kCount; });
}
