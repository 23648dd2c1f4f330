// A large kernel starts with code that is quick to compile, and gets better code as its launches add up.
#include <gtest/gtest.h>

#include "tests/support/long_kernel.h"

namespace twinwarp::test::jit_tests {
namespace {

constexpr LongKernel kLarge{.steps = 160};
constexpr unsigned kThreads = 64;
constexpr int kLaunchesToReachTheBestCode = 130;

TEST(Effort, EveryStageGivesTheSameResult) {
  for (const Schedule schedule : {Schedule::kAuto, Schedule::kThread, Schedule::kWarp}) {
    const Device device = Device::open({.backend = Backend::kSim, .schedule = schedule});
    const Kernel kernel = kLarge.load(device);
    for (int launch = 0; launch < kLaunchesToReachTheBestCode; ++launch) {
      ASSERT_EQ(run_one_block(device, kernel, kThreads), kLarge.expected(kThreads)) << "launch " << launch;
    }
  }
}

// The kernel has enough blocks, and accesses to one address, to trigger each guard against quadratic compile time.
TEST(Effort, AVeryLongKernelGivesTheRightResult) {
  constexpr LongKernel kVeryLong{.steps = 300};
  for (const Schedule schedule : {Schedule::kThread, Schedule::kWarp}) {
    const Device device = Device::open({.backend = Backend::kSim, .schedule = schedule});
    EXPECT_EQ(run_one_block(device, kVeryLong.load(device), 96), kVeryLong.expected(96));
  }
}

}  // namespace
}  // namespace twinwarp::test::jit_tests
