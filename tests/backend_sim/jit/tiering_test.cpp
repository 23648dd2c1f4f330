// A kernel starts with code that is quick to make, and gets the best code as its work adds up.
#include <gmock/gmock.h>

#include "core/report/report.h"
#include "tests/support/long_kernel.h"

namespace twinwarp::test::jit_tests {
namespace {

using Words = std::vector<std::uint32_t>;

// How many pieces of code the device's launches have asked for.
std::uint64_t count_codes(const Device& device) {
  const auto cache = internal::report::report_of(device).cache;
  return cache.hits + cache.misses;
}

TEST(Tiering, LaunchesAddUpAndEveryTierGivesTheSameResult) {
  constexpr LongKernel kLarge{.steps = 160};
  constexpr unsigned kThreads = 1024;
  constexpr int kLaunches = 400;
  for (const Schedule schedule : {Schedule::kAuto, Schedule::kThread, Schedule::kWarp}) {
    const Device device = Device::open({.backend = Backend::kSim, .schedule = schedule});
    const Kernel kernel = kLarge.load(device);
    const Words expected = kLarge.expected(kThreads);
    ASSERT_EQ(run_one_block(device, kernel, kThreads), expected);
    EXPECT_EQ(count_codes(device), 1);
    for (int launch = 1; launch < kLaunches && count_codes(device) == 1; ++launch)
      ASSERT_EQ(run_one_block(device, kernel, kThreads), expected) << "launch " << launch;
    EXPECT_EQ(count_codes(device), 2);
    EXPECT_EQ(run_one_block(device, kernel, kThreads), expected);
  }
}

// The loop is in a function, and only its trip count tells the two launches apart.
TEST(Tiering, FewThreadsThatRunLongGetTheBestCodeWithinOneLaunch) {
  constexpr unsigned kBlocks = 16, kThreads = 32;
  const char* const ptx = R"(.version 8.0
.target sm_80
.address_size 64
.func (.reg .b32 %x) walk(.reg .b32 %start, .reg .b32 %steps) {
  .reg .b32 %left;
  .reg .pred %goes_on;
  mov.u32 %x, %start; mov.u32 %left, %steps;
NEXT: mad.lo.u32 %x, %x, 5, 1; sub.u32 %left, %left, 1; setp.ne.u32 %goes_on, %left, 0; @%goes_on bra NEXT;
  ret;
}
.visible .entry walker(.param .u64 p, .param .u32 n) {
  .reg .b64 %at;
  .reg .b32 %i, %x, %steps;
  ld.param.u64 %at, [p]; ld.param.u32 %steps, [n];
  mov.u32 %i, %ctaid.x; mov.u32 %x, %tid.x; mad.lo.u32 %i, %i, 32, %x;
  call (%x), walk, (%i, %steps);
  mad.wide.u32 %at, %i, 4, %at; st.global.u32 [%at], %x;
})";
  const Device device = Device::open({.backend = Backend::kSim, .schedule = Schedule::kAuto});
  const Kernel kernel = internal::raw::load_image(device, ptx).kernel("walker");
  for (auto [steps, codes] : {std::pair{3U, 1}, {100'000U, 2}}) {
    const auto words = device.upload(Words(kBlocks * kThreads));
    Address address = words.memory().address();
    void* const parameters[] = {&address, &steps};
    launch_pointers(kernel, device.default_stream(), {.grid = kBlocks, .block = kThreads}, parameters);

    Words expected(kBlocks * kThreads);
    for (std::uint32_t i = 0; i < expected.size(); ++i) {
      expected[i] = i;
      for (unsigned step = 0; step < steps; ++step) expected[i] = expected[i] * 5 + 1;
    }
    EXPECT_EQ(words.download(), expected);
    EXPECT_EQ(count_codes(device), codes);
  }
}

// The kernels are long enough to trigger each guard against quadratic compile time.
template <class Long>
void expect_right_in_every_tier(const Long& source) {
  constexpr unsigned kThreads = 1024;
  constexpr int kMaxLaunches = 2000;
  const Words expected = source.expected(kThreads);
  for (const Schedule schedule : {Schedule::kThread, Schedule::kWarp}) {
    const Device device = Device::open({.backend = Backend::kSim, .schedule = schedule});
    const Kernel kernel = source.load(device);
    for (int launch = 0; launch < kMaxLaunches && count_codes(device) < 2; ++launch)
      ASSERT_EQ(run_one_block(device, kernel, kThreads), expected) << "launch " << launch;
    EXPECT_EQ(count_codes(device), 2);
  }
}

TEST(Tiering, AVeryLongKernelIsRightInEveryTier) { expect_right_in_every_tier(LongKernel{.steps = 400}); }

TEST(Tiering, ALongKernelsCallsKeepTheirParametersAcrossSegments) {
  constexpr CallingKernel kCalls{.steps = 150};
  const Device device = Device::open({.backend = Backend::kSim, .schedule = Schedule::kThread});
  EXPECT_EQ(run_one_block(device, kCalls.load(device), 32), kCalls.expected(32));
}

TEST(Tiering, AKernelWithManyEdgesToOneBlockIsRightInEveryTier) {
  expect_right_in_every_tier(BranchyKernel{.steps = 600});
}

TEST(Tiering, TheReportHasEachKernelsLaunchesAndTimes) {
  const Device device = Device::open({.backend = Backend::kSim});
  const Kernel twice = LongKernel{.steps = 5}.load(device);
  for (const Kernel& kernel : {twice, BranchyKernel{.steps = 5}.load(device), twice}) run_one_block(device, kernel, 32);

  using Row = internal::report::Report::Kernel;
  using testing::Field;
  const auto is_row = [](const char* name, int launches) {
    return AllOf(Field(&Row::name, name), Field(&Row::launches, launches), Field(&Row::compile_seconds, testing::Gt(0)),
                 Field(&Row::run_seconds, testing::Gt(0)));
  };
  EXPECT_THAT(internal::report::report_of(device).kernels,
              testing::UnorderedElementsAre(is_row("long_kernel", 2), is_row("branchy_kernel", 1)));
}

}  // namespace
}  // namespace twinwarp::test::jit_tests
