// What kernels compute.
#include <algorithm>
#include <limits>

#include "tests/contract/contract.h"
#include "tests/contract/record.h"

namespace twinwarp::test {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST_P(Contract, EveryThreadOfAThreeDimensionalGridRunsOnce) {
  const auto out = zeros(24 * 105);
  kernel("coordinates").launch({.grid = {4, 3, 2}, .block = {7, 5, 3}}, out);
  EXPECT_EQ(out.download(), tabulate(24 * 105, [](int i) {
              const int block = i / 105;
              const int thread = i % 105;
              return block / 12 * 100000 + block / 4 % 3 * 10000 + block % 4 * 1000 + thread / 35 * 100 +
                     thread / 7 % 5 * 10 + thread % 7;
            }));
}

TEST_P(Contract, ArgumentsOfMixedSizesArrive) {
  const auto out = zeros<double>(7);
  kernel("echo").launch({}, std::int8_t{-3}, out, Record{'a', 0.25, -300}, std::uint16_t{65535}, -(1LL << 40), true);
  EXPECT_THAT(out.download(), ElementsAre(-3, 97, 0.25, -300, 65535, -0x1p40, 1));
}

TEST_P(Contract, ShiftByTheWidthOrMoreGivesZero) {
  // The counts come from memory, so that no compiler folds the shift.
  const auto counts = upload<std::uint32_t>({0, 31, 32, 33, 0xffffffff});
  const auto results = upload<std::uint32_t>({7, 7, 7, 7, 7});
  kernel("shl_b32").launch({.block = 5}, results, 3U, counts);
  EXPECT_THAT(results.download(), ElementsAre(3U, 0x80000000U, 0U, 0U, 0U));  // PTX ISA, "shl".
}

TEST_P(Contract, FloatsRoundAsWrittenAndKeepDenormals) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const auto in = upload<float>({1 + 0x1p-12F, -1 - 0x1p-11F, 0x1p-126F, kInfinity, kInfinity});
  const auto out = zeros<float>(5);
  kernel("arithmetic").launch({}, out, in);
  // 2^-24, which only the fused form keeps; 0; 2^-127; the float after 1; and PTX's canonical NaN.
  EXPECT_THAT(Array<std::uint32_t>(out.memory()).download(),
              ElementsAre(0x33800000U, 0U, 0x00400000U, 0x3f800001U, 0x7fffffffU));
}

TEST_P(Contract, ThreadsOfAWarpLoopForDifferentLengths) {
  const auto values = upload<unsigned>({1, 2, 3, 6, 7, 9, 27});
  kernel("collatz_steps").launch({.block = 7}, values);
  EXPECT_THAT(values.download(), ElementsAre(0, 1, 7, 8, 16, 19, 111));  // OEIS A006577.
}

TEST_P(Contract, EachBlockHasItsOwnSharedMemory) {
  const auto values = upload(count_to(50 * 96));
  kernel("reverse_blocks").launch({.grid = 50, .block = 96}, values);
  EXPECT_EQ(values.download(), tabulate(50 * 96, [](int i) { return i / 96 * 96 + 95 - i % 96; }));
}

TEST_P(Contract, DynamicSharedMemoryGrowsToTheLimitOnRequest) {
  const std::uint32_t bytes = device().limits().shared_bytes_per_block_opt_in;
  const int count = static_cast<int>(bytes / sizeof(int));
  const auto values = upload(count_to(count));
  const Kernel reverse = kernel("reverse_dynamic");
  const auto launch = [&] { reverse.launch({.block = 200, .shared_bytes = bytes}, values, count); };
  EXPECT_THAT(launch, fails_with(Code::kInvalidValue, "shared"));
  reverse.allow_dynamic_shared(bytes);
  launch();
  EXPECT_EQ(values.download(), tabulate(count, [&](int i) { return count - 1 - i; }));
}

TEST_P(Contract, BarriersInALoopOrderTheWholeBlock) {
  for (const int threads : {1, 33, 1000, 1024}) {
    const auto values = upload(count_to(threads));
    kernel("prefix_sums").launch({.block = static_cast<std::uint32_t>(threads)}, values);
    EXPECT_EQ(values.download(), tabulate(threads, [](int i) { return i * (i + 1) / 2; }));
  }
}

TEST_P(Contract, BarriersCountAndCombineVotes) {
  const auto out = zeros(100);
  kernel("barrier_votes").launch({.block = 100}, out);
  EXPECT_THAT(out.download(), Each(3401));
}

TEST_P(Contract, EachThreadHasItsOwnLocalMemory) {
  const auto out = zeros(70);
  kernel("most_common_digit").launch({.block = 70}, out, upload<int>({3, 1, 4, 1, 5, 9, 1}), 7);
  EXPECT_EQ(out.download(), tabulate(70, [](int i) { return (i + 1) % 10; }));
}

TEST_P(Contract, ConstantMemoryStartsInitialisedAndTakesWrites) {
  const auto out = zeros(4);
  Array<int>(module().variable("weights")).select(2).upload(std::vector{-9});
  kernel("read_weights").launch({.block = 4}, out);
  EXPECT_THAT(out.download(), ElementsAre(2, 3, -9, 7));
}

TEST_P(Contract, AnAtomicAddGivesEachThreadItsOwnTicket) {
  const auto tickets = zeros(300 * 100);
  kernel("take_tickets").launch({.grid = 300, .block = 100}, zeros(1), tickets);
  auto taken = tickets.download();
  std::ranges::sort(taken);
  EXPECT_EQ(taken, count_to(300 * 100));
}

TEST_P(Contract, SharedAndGlobalAtomicsLoseNothing) {
  const auto bins = zeros<unsigned>(8);
  kernel("histogram").launch({.grid = 40, .block = 200}, bins);
  EXPECT_THAT(bins.download(), ElementsAre(2000, 4000, 0, 0, 2000, 0, 0, 0));  // The squares modulo 8.
}

TEST_P(Contract, ACompareAndSwapLoopEndsForEveryThread) {
  const auto total = zeros<unsigned long long>(1);
  kernel("add_by_swapping").launch({.grid = 4, .block = 64}, total);
  EXPECT_THAT(total.download(), ElementsAre(255 * 256 / 2));
}

TEST_P(Contract, ShufflesStayInsideTheirWarpOrSegment) {
  const auto out = zeros(256);
  kernel("shuffles").launch({.block = 64}, out);
  EXPECT_EQ(out.download(), tabulate(256, [](int i) {
              const int me = i % 64;
              const int sources[] = {me / 32 * 32 + 5, me % 32 < 29 ? me + 3 : me, me % 8 > 0 ? me - 1 : me, me ^ 17};
              return sources[i / 64] * 10;
            }));
}

TEST_P(Contract, WarpVotesCoverTheLanesOfTheirMask) {
  const auto out = zeros<unsigned>(4);
  kernel("warp_votes").launch({.block = 32}, out);
  EXPECT_THAT(out.download(), ElementsAre(0xaaaaaaaaU, 0xaaaa0000U, 0x0000aa00U, 256U));
}

TEST_P(Contract, PrintfComesOutByTheNextWait) {
  testing::internal::CaptureStdout();
  kernel("greet").launch({.grid = 2, .block = 8}, -42, 2.5);
  device().synchronize();
  const std::string line = "hello -42| 2.50|0x10000000000|z%\n";
  EXPECT_EQ(testing::internal::GetCapturedStdout(), line + line);
}

}  // namespace
}  // namespace twinwarp::test
