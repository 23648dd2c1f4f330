#include "tests/contract/contract.h"

namespace twinwarp::test {
namespace {

// Each thread keeps a block of its own until a later launch.
constexpr const char* kSource = R"(
__global__ void take(int** blocks) {
  int* block = blocks[threadIdx.x] = static_cast<int*>(malloc(sizeof(int) * (1 + threadIdx.x)));
  for (int i = 0; i <= threadIdx.x; ++i) block[i] = threadIdx.x;
}
__global__ void give_back(int** blocks, int* sums) {
  int* block = blocks[threadIdx.x];
  sums[threadIdx.x] = reinterpret_cast<size_t>(block) % 16;
  for (int i = 0; i <= threadIdx.x; ++i) sums[threadIdx.x] += block[i];
  free(block);
}
__global__ void ask(size_t bytes, int times, int* granted) {
  while (times-- > 0) {
    void* volatile block = malloc(bytes);
    *granted += block != nullptr;
    free(block);
  }
})";

TEST_P(Contract, TheHeapOutlastsALaunchAndHasItsDefaultSize) {
  const Module heap = device().load(build({{"heap.cu", kSource}}));
  const auto blocks = device().allocate<int*>(64);
  const auto sums = zeros(64);
  heap.kernel("take").launch({1, 64}, blocks);
  heap.kernel("give_back").launch({1, 64}, blocks, sums);
  EXPECT_EQ(sums.download(), tabulate(64, [](int i) { return i * (i + 1); }));

  // The default heap has 8 MB, according to the CUDA Programming Guide.
  const auto granted = zeros(1);
  heap.kernel("ask").launch({}, std::size_t{1} << 20, 20, granted);
  heap.kernel("ask").launch({}, std::size_t{64} << 20, 1, granted);
  EXPECT_EQ(granted.download()[0], 20);
}

}  // namespace
}  // namespace twinwarp::test
