// Resources, occupancy, cooperative launches, callbacks and debug kernels.
#include <numeric>

#include "tests/contract/contract.h"

namespace twinwarp::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

Bundle compile(const std::string& text, const BuildOptions& options = {}) { return build({{"k.cu", text}}, options); }

// The kernel keeps so many values live across a barrier that it uses all the registers that it may.
constexpr const char* kHungry = R"(
__constant__ float weights[100];
__global__ void hungry(float* data) {
  __shared__ float tile[1000];
  float values[96];
  _Pragma("unroll") for (int i = 0; i < 96; ++i) values[i] = data[i * blockDim.x + threadIdx.x] * weights[i];
  tile[threadIdx.x] = values[0];
  __syncthreads();
  _Pragma("unroll") for (int i = 0; i < 96; ++i) data[i * blockDim.x + threadIdx.x] = values[95 - i] + tile[i];
})";

TEST_P(Contract, AKernelReportsWhatItsCubinNeeds) {
  const Bundle built = compile(kHungry, {.max_registers = 128});
  const KernelResources resources = device().load(built).kernel("hungry").resources();

  EXPECT_EQ(static_cast<ResourceUse>(resources), built.kernel("hungry").resources.at("sm_90"));
  EXPECT_EQ(resources.static_shared_bytes, 4000);
  EXPECT_EQ(resources.constant_bytes, 400);
  EXPECT_EQ(resources.registers, 128);
  EXPECT_EQ(resources.max_threads_per_block, 512);  // Each quarter of 65,536 registers holds 4 warps.

  const KernelResources limited = device().load(compile(kHungry, {.max_registers = 32})).kernel("hungry").resources();
  EXPECT_EQ(limited.registers, 32);
  EXPECT_GT(limited.local_bytes, resources.local_bytes);
  EXPECT_EQ(limited.max_threads_per_block, 1024);
}

TEST_P(Contract, ABlockWithTooFewRegistersIsRefused) {
  const Kernel hungry = device().load(compile(kHungry, {.max_registers = 128})).kernel("hungry");
  const auto data = zeros<float>(96 * 1024);
  EXPECT_THAT([&] { hungry.launch({1, 544}, data); }, fails_with(Code::kLaunchOutOfResources, "544"));
}

// By the limits of compute capability 9.0 in the CUDA Programming Guide.
TEST_P(Contract, OccupancyFollowsThreadsRegistersAndSharedMemory) {
  if (device().limits().compute_capability != 90) GTEST_SKIP() << "the figures are an H100's";
  const Kernel light = device().load(compile("__global__ void light(int* x) { *x = 1; }")).kernel("light");
  EXPECT_EQ(light.blocks_per_multiprocessor(32), 32);
  EXPECT_EQ(light.blocks_per_multiprocessor({16, 16}), 8);
  EXPECT_EQ(light.blocks_per_multiprocessor(32, 40 * 1024), 5);
  EXPECT_EQ(light.blocks_per_multiprocessor(2048), 0);
  EXPECT_EQ(light.best_block_size(), 1024);

  const Kernel hungry = device().load(compile(kHungry, {.max_registers = 128})).kernel("hungry");
  EXPECT_EQ(hungry.blocks_per_multiprocessor(128), 4);
  EXPECT_EQ(hungry.best_block_size(), 512);
}

// Each round, every block reads what the next one wrote.
std::string rotation(const std::string& preamble, const std::string& sync) {
  return preamble + R"(
__global__ void rotate(int* cells, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    const int next = __ldcg(&cells[(blockIdx.x + 1) % gridDim.x]);
    )" + sync +
         R"(;
    if (threadIdx.x == 0) cells[blockIdx.x] = next;
    )" + sync +
         R"(;
  }
})";
}

void expect_rotation(const Device& device, const Kernel& rotate) {
  constexpr int kRounds = 3;
  const int blocks = static_cast<int>(2 * device.limits().multiprocessors);
  const auto cells = device.upload(count_to(blocks));
  rotate.launch({blocks, 40}, cells, kRounds);
  EXPECT_EQ(cells.download(), tabulate(blocks, [&](int i) { return (i + kRounds) % blocks; }));

  const std::uint32_t most = rotate.max_cooperative_blocks(1024);
  EXPECT_EQ(most, rotate.blocks_per_multiprocessor(1024) * device.limits().multiprocessors);
  EXPECT_THAT([&] { rotate.launch({most + 1, 1024}, cells, 0); }, fails_with(Code::kCooperativeLaunchTooLarge));
}

TEST_P(Contract, CooperativeGroupsSyncTheGrid) {
  static const Bundle built =
      compile(rotation("#include <cooperative_groups.h>", "cooperative_groups::this_grid().sync()"));
  expect_rotation(device(), device().load(built).kernel("rotate"));
}

TEST_P(Contract, TheDeviceRuntimeSyncsTheGrid) {
  const std::string declarations = R"(
extern "C" __device__ unsigned long long cudaCGGetIntrinsicHandle(cudaCGScope);
extern "C" __device__ cudaError_t cudaCGSynchronize(unsigned long long, unsigned);)";
  const Bundle built =
      compile(rotation(declarations, "cudaCGSynchronize(cudaCGGetIntrinsicHandle(cudaCGScopeGrid), 0)"));
  expect_rotation(device(), device().load(built).kernel("rotate"));
}

// As ptxas would order it, the shuffle precedes the unlock, and waits for the lanes that wait for the lock.
TEST_P(Contract, LanesTakeALockInTurnAndThenShuffle) {
  static const Bundle built = compile(R"(
__global__ void in_turn(int* lock, int* sum, int* partners) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
  __threadfence();
  *sum += threadIdx.x;
  __threadfence();
  *static_cast<volatile int*>(lock) = 0;
  partners[threadIdx.x] = __shfl_xor_sync(~0U, threadIdx.x, 1);
})");
  EXPECT_THAT(std::string(built.modules().front().ptx), HasSubstr("pmevent"));  // What holds the unlock in place.
  const auto lock = device().upload(std::vector{0}), sum = device().upload(std::vector{0});
  const auto partners = device().allocate<int>({32});
  device().load(built).kernel("in_turn").launch({.block = 32}, lock, sum, partners);
  EXPECT_THAT(sum.download(), ElementsAre(31 * 32 / 2));
  EXPECT_EQ(partners.download(), tabulate(32, [](int i) { return i ^ 1; }));
}

constexpr const char* kCounted = "__device__ int counter; __global__ void count() { counter += 1; }";

ModuleCallbacks logging(const std::string& name, std::vector<std::string>& log, int start) {
  const auto value = [](const Module& module) {
    return std::to_string(Array<int>(module.variable("counter")).download()[0]);
  };
  return {name,
          [=, &log](const Module& module) {
            log.push_back(name + " up " + value(module));
            Array<int>(module.variable("counter")).upload(std::vector{start});
          },
          [=, &log](const Module& module) { log.push_back(name + " down " + value(module)); }};
}

TEST_P(Contract, CallbacksRunOnceForEachLoadInTheOrderAdded) {
  std::vector<std::string> log;
  Library library;
  library.add(logging("b", log, 10)).add(logging("a", log, 20));
  const Bundle built = compile(kCounted, {.libraries = {library}});
  const std::vector reversed = {library.callbacks()[1], library.callbacks()[0]};
  {
    const Kernel count = device().load(built, reversed).kernel("count");
    count.launch({1, 1});
    count.launch({1, 1});
    EXPECT_THAT(log, ElementsAre("b up 0", "a up 10"));
  }
  EXPECT_THAT(log, ElementsAre("b up 0", "a up 10", "b down 22", "a down 22"));
  EXPECT_THAT([&] { device().load(built, {reversed[0]}); }, fails_with(Code::kInvalidValue, "'b'"));
  EXPECT_EQ(log.size(), 4);
}

TEST_P(Contract, AFailedSetUpTearsDownTheEarlierOnes) {
  std::vector<std::string> log;
  const Bundle built = compile(kCounted, {.callbacks = {"first", "broken"}});
  const ModuleCallbacks broken{"broken", [](const Module& module) { module.variable("absent"); }};
  EXPECT_THAT([&] { device().load(built, {logging("first", log, 5), broken}); }, fails_with(Code::kNotFound, "absent"));
  EXPECT_THAT(log, ElementsAre("first up 0", "first down 5"));
}

constexpr const char* kChecked = R"(#include <cassert>
#include <twinwarp/raise.cuh>
__global__ void checked(int* out, int bad, int code) {
  const int i = (blockIdx.y * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (code != 0 && i == bad) TWINWARP_RAISE(code);
  assert(i != bad);
  __syncthreads();
  out[i] = 1;
})";

TEST_P(Contract, ADebugKernelThrowsItsFailureAndTheDeviceGoesOn) {
  const Bundle built = compile(kChecked, {.debug = true, .error_messages = {{7, "too seven"}}});
  const Kernel checked = device().load(built).kernel("checked");
  const auto out = zeros(3 * 32);
  const LaunchConfig config{{1, 3}, {8, 4}};
  const auto failure_of = [&](int bad, int code) {
    try {
      checked.launch(config, out, bad, code);
    } catch (const KernelError& error) {
      EXPECT_THAT(error.what(), HasSubstr("k.cu:" + std::to_string(error.failure().line)));
      return error.failure();
    }
    return KernelError::Failure{.message = "none"};
  };

  const auto assertion = failure_of(2 * 32 + 3 * 8 + 5, 0);
  EXPECT_EQ(assertion.message, "i != bad");
  EXPECT_EQ(assertion.raised_code, std::nullopt);
  EXPECT_EQ(assertion.file, "k.cu");
  EXPECT_EQ(assertion.line, 6);
  EXPECT_EQ(assertion.thread, Dim3(5, 3, 0));
  EXPECT_EQ(assertion.block, Dim3(0, 2, 0));

  const auto raised = failure_of(1, 7);
  EXPECT_EQ(raised.message, "too seven");
  EXPECT_EQ(raised.raised_code, 7);
  EXPECT_EQ(raised.line, 5);
  EXPECT_EQ(failure_of(1, -2).message, "error code -2");

  EXPECT_EQ(failure_of(-1, 0).message, "none");
  EXPECT_THAT(out.download(), Each(1));
}

}  // namespace
}  // namespace twinwarp::test
