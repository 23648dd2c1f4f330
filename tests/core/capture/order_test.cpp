// Which differences a replay attributes to execution order. A GPU records in its own order, and the simulator in a
// shaken one.
#include "tests/contract/contract.h"
#include "tests/core/capture/capture_file.h"

namespace twinwarp::test::capture_tests {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using enum ReplayedLaunch::Verdict;

struct Recorder {
  const char* name;
  Backend backend;
  const char* bundle;
};

void PrintTo(const Recorder& recorder, std::ostream* out) { *out << recorder.name; }

constexpr const char* kOrderly[] = {
    "sum",          "sum_of_both_signs", "sums_of_halves",         "sums_beside_integers", "histogram",
    "normalise",    "last_block_adds",   "sums_by_exchange",       "sum_under_a_lock",     "compact",
    "insert",       "compact_by_blocks", "tickets_beside_results", "steal_work",           "choose_parents",
    "find_any",     "time_itself",       "scaled_offsets",         "link_lists",           "keep_the_first",
    "fill_buckets", "append_to_a_table"};

class Orders : public testing::TestWithParam<Recorder> {
 protected:
  void SetUp() override {
    if (!Target{.backend = GetParam().backend}.present()) GTEST_SKIP() << "this machine has no GPU";
  }

  void record(std::span<const char* const> kernels) {
    constexpr unsigned kBlocks = 48, kThreads = 96;
    const bool is_simulated = GetParam().backend == Backend::kSim;
    const Device device = Device::open(
        {.backend = GetParam().backend, .shake_seed = is_simulated ? std::optional<std::uint64_t>(7) : std::nullopt});
    const Module module = device.load(Bundle::open(beside_program(GetParam().bundle)));
    const Recording recording(device, file_);
    for (const char* kernel : kernels) {
      const Memory first = device.allocate(64 * kBlocks * kThreads), second = device.allocate(first.size());
      for (const Memory& memory : {first, second}) device.default_stream().fill(memory, std::byte{0});
      module.kernel(kernel).launch({kBlocks, kThreads}, first, second, 100);
    }
  }

  // The replay then computes something else than the recording did.
  void change_factors() {
    Records records = read_records(file_);
    for (const capture::RecordT& record : records) {
      if (record.launch) record.launch->arguments.at(16) = 102;
    }
    write_records(file_, records);
  }

  Replay replay_file() const { return replay(file_, {{Backend::kSim}}); }

  ScratchFile file_;
};

TEST_P(Orders, WhatOrderChangesIsExcusedAndNothingElse) {
  record(kOrderly);
  const Replay honest = replay_file();
  for (const ReplayedLaunch& launch : honest.launches) EXPECT_THAT(launch.verdict, AnyOf(kSame, kDiffersByOrder));
  EXPECT_TRUE(honest.agrees()) << to_string(honest);
  EXPECT_GE(honest.count(kDiffersByOrder), 10) << to_string(honest);

  change_factors();
  const Replay changed = replay_file();
  EXPECT_EQ(changed.count(kDifferent), std::size(kOrderly)) << to_string(changed);
  for (const ReplayedLaunch& launch : changed.launches) {
    EXPECT_EQ(launch.race + launch.reason, "") << launch.kernel;
    // Differences that order explains are omitted.
    if (launch.kernel != "sums_beside_integers" && launch.kernel != "last_block_adds") continue;
    EXPECT_THAT(launch.differences, ElementsAre(Field(&Difference::count, 1))) << launch.kernel;
  }
}

TEST_P(Orders, ARaceIsNamedAndNotTakenForOrder) {
  record(std::array{"race_beside_tickets"});
  if (GetParam().backend == Backend::kCuda) change_factors();  // A GPU may happen to agree.
  testing::internal::CaptureStdout();
  const Replay result = replay_file();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "once\n");
  ASSERT_EQ(result.count(kDifferent), 1) << to_string(result);
  EXPECT_THAT(result.launches[0].differences, ElementsAre(Field(&Difference::place, "argument 1")));
  EXPECT_THAT(to_string(result), AllOf(HasSubstr("data race"), HasSubstr("orders.cu:")));
}

INSTANTIATE_TEST_SUITE_P(All, Orders,
                         testing::Values(Recorder{"sim", Backend::kSim, "orders.twb"},
                                         Recorder{"sim_debug", Backend::kSim, "orders_debug.twb"},
                                         Recorder{"cuda", Backend::kCuda, "orders.twb"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace twinwarp::test::capture_tests
