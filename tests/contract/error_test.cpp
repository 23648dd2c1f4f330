// Invalid API calls, which leave the device usable, and kernel faults, which are sticky.
#include <cstdlib>
#include <functional>
#include <iostream>

#include "tests/contract/contract.h"

namespace twinwarp::test {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST_P(Contract, AnUnknownKernelIsRefusedWithThoseThatExist) {
  EXPECT_THAT([&] { kernel("ad"); }, fails_with(Code::kNotFound, "'ad'"));
  EXPECT_THAT([&] { kernel("ad"); }, testing::ThrowsMessage<Error>(testing::HasSubstr("prefix_sums")));
  EXPECT_THAT([&] { module().variable("nothing"); }, fails_with(Code::kNotFound, "nothing"));
}

TEST_P(Contract, WrongArgumentsAreRefusedAndNothingRuns) {
  const auto values = upload<int>({1});
  const Kernel add = kernel("add");
  const auto refused = fails_with(Code::kInvalidValue, "add");
  EXPECT_THAT([&] { add.launch({}, values); }, refused);
  EXPECT_THAT([&] { add.launch({}, values, 1, 2); }, refused);
  EXPECT_THAT([&] { add.launch({}, values, 1.0F); }, refused);
  EXPECT_THAT([&] { add.launch({}, values, 1LL); }, refused);
  EXPECT_THAT([&] { add.launch({}, Array<float>(values.memory()), 1); }, refused);
  EXPECT_THAT(values.download(), ElementsAre(1));
}

TEST_P(Contract, ALaunchBeyondTheLimitsIsRefusedAndNothingRuns) {
  const auto values = zeros(2048);
  const LaunchConfig configs[] = {
      {.grid = 0},
      {.block = {1, 0}},
      {.block = 1025},
      {.block = {32, 33}},
      {.block = {1, 1, 65}},
      {.grid = {1, 65536}},
      {.shared_bytes = 48 * 1024 + 1},
  };
  for (const LaunchConfig& config : configs) {
    EXPECT_THAT([&] { kernel("add").launch(config, values, 1); }, fails_with(Code::kInvalidValue));
  }
  EXPECT_THAT([&] { kernel("narrow").launch({.block = 65}, values); }, fails_with(Code::kInvalidValue, "narrow"));
  EXPECT_THAT(values.download(), Each(0));
}

TEST_P(Contract, AKernelKnowsItsResources) {
  EXPECT_EQ(kernel("narrow").resources().max_threads_per_block, 64);
  EXPECT_EQ(kernel("reverse_blocks").resources().static_shared_bytes, 96 * sizeof(int));
  EXPECT_THAT([&] { kernel("add").allow_dynamic_shared(1 << 20); }, fails_with(Code::kInvalidValue));
}

TEST_P(Contract, RunningOutOfMemoryLeavesTheDeviceUsable) {
  EXPECT_THAT([&] { device().allocate(std::size_t{1} << 50); }, fails_with(Code::kOutOfMemory));
  EXPECT_THAT(upload<int>({5}).download(), ElementsAre(5));
}

TEST_P(Contract, TheHostCannotOverrunOrViewDeviceMemory) {
  const auto values = upload<int>({1, 2});
  EXPECT_THAT([&] { values.upload(std::vector{7, 8, 9}); }, fails_with(Code::kInvalidValue));
  EXPECT_THAT([&] { values.host_view(); }, fails_with(Code::kInvalidValue));
  EXPECT_THAT(values.download(), ElementsAre(1, 2));
}

// Writes each step's error as "CODE cause".
[[noreturn]] void try_each_and_exit(std::initializer_list<std::function<void()>> steps) {
  for (const auto& step : steps) {
    try {
      step();
    } catch (const Error& error) {
      std::cerr << static_cast<int>(error.code()) << ' ' << error.cause() << '\n';
    }
  }
  std::_Exit(0);
}

// A fault is sticky for the whole process on a GPU, so the launch runs in a new process.
void expect_sticky_fault(const Device& device, const std::function<void()>& launch, Code code,
                         const std::string& name) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const std::string number = std::to_string(static_cast<int>(code));
  EXPECT_EXIT(try_each_and_exit({[&] { launch(), device.synchronize(); }, [&] { device.allocate(16); }}),
              testing::ExitedWithCode(0), "^" + number + " .*" + name + ".*\n" + number + " ");
}

TEST_P(Contract, AWildPointerIsAnIllegalAddress) {
  for (const std::uintptr_t address : {0ULL, 0x1000ULL, 0x1234'5678'9000ULL}) {
    const auto launch = [&] { kernel("store_at").launch({}, reinterpret_cast<int*>(address)); };
    expect_sticky_fault(device(), launch, Code::kIllegalAddress, "store_at");
  }
}

TEST_P(Contract, APointerFarPastAnAllocationIsAnIllegalAddress) {
  const auto values = zeros(1);
  const auto launch = [&] { kernel("store_at").launch({}, values.device_pointer() + (std::size_t{1} << 32)); };
  expect_sticky_fault(device(), launch, Code::kIllegalAddress, "store_at");
}

TEST_P(Contract, AMisalignedPointerIsAMisalignedAddress) {
  const auto values = zeros(2);
  const auto launch = [&] { kernel("store_at").launch({}, reinterpret_cast<int*>(values.memory().address() + 1)); };
  expect_sticky_fault(device(), launch, Code::kMisalignedAddress, "store_at");
}

TEST_P(Contract, ATrapIsALaunchFailure) {
  expect_sticky_fault(device(), [&] { kernel("give_up").launch({}); }, Code::kLaunchFailed, "give_up");
}

}  // namespace
}  // namespace twinwarp::test
