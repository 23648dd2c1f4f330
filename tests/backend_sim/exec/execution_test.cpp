// The scenes of execution.cu, in each way that the simulator can run them.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>

#include "tests/support/process.h"

namespace twinwarp::test::exec_tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

struct Way {
  std::string name, program, schedule;
  Words flags;
};

const Way kWarp{"warp", "execution", "warp"}, kThread{"thread", "execution", "thread"};
const Way kDebugWarp{"debug_warp", "execution_debug", "warp"},
    kDebugThread{"debug_thread", "execution_debug", "thread"};
const Way kChecked{"checked", "execution", "thread", {"--check"}};
const Way kDebugChecked{"debug_checked", "execution_debug", "thread", {"--check"}};
const Way kCheckedWarp{"checked_warp", "execution", "warp", {"--check"}};
const Way kShaken{"shaken", "execution", "thread", {"--shake", "1"}};

Outcome play(const Way& way, const std::string& scene, int form = 0) {
  Words words = {"TWINWARP_SCHEDULE=" + way.schedule, twinwarp_command(), "run", "--backend", "sim"};
  words.insert(words.end(), way.flags.begin(), way.flags.end());
  words.insert(words.end(), {"--", test_program(way.program), scene, std::to_string(form)});
  return run_process(words);
}

// Of the line that ends in this comment.
std::string place_of(const std::string& comment) {
  std::ifstream source(TWINWARP_SOURCE_DIR "/tests/backend_sim/exec/execution.cu");
  int number = 1;
  for (std::string line; std::getline(source, line) && !line.ends_with("// " + comment);) ++number;
  return fmt::format("execution.cu:{}", number);
}

std::string way_name(const testing::TestParamInfo<Way>& info) { return info.param.name; }

using AnyWay = testing::TestWithParam<Way>;

TEST_P(AnyWay, AMatrixAccessIsOrderedWithItsWarpsOtherAccesses) {
  const Outcome outcome = play(GetParam(), "matrices");
  EXPECT_EQ(outcome.out, "0 wrong\n");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_P(AnyWay, APollEndsWhenALaterBlockSetsItsFlag) { EXPECT_EQ(play(GetParam(), "polls").out, "0 wrong\n"); }

TEST_P(AnyWay, NoThreadKeepsALockFromTheOthers) { EXPECT_EQ(play(GetParam(), "polls_under_lock").out, "0 wrong\n"); }

TEST_P(AnyWay, ALoopThatEndsByItselfIsNoDeadlock) { EXPECT_EQ(play(GetParam(), "look_alike").out, "0 wrong\n"); }

TEST_P(AnyWay, ASpinThatCannotEndIsADeadlock) {
  constexpr int kForms = 12;
  for (int form = 0; form < kForms; ++form) {
    const Outcome outcome = play(GetParam(), "spin", form);
    EXPECT_EQ(outcome.out, "cudaErrorLaunchTimeout\n") << form;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("deadlock"), HasSubstr("64 thread(s) wait in the loop"))) << form;
    EXPECT_THAT(outcome.err, HasSubstr(form == 0 ? place_of("plain spin") : "execution.cu:"));
  }
}

INSTANTIATE_TEST_SUITE_P(Execution, AnyWay,
                         testing::Values(kWarp, kThread, kDebugWarp, kDebugThread, kChecked, kDebugChecked,
                                         kCheckedWarp, kShaken),
                         way_name);

using PlainWay = testing::TestWithParam<Way>;

TEST_P(PlainWay, ABlockSumThatIsCalledAgainWithNoBarrierGivesAGpusResult) {
  EXPECT_EQ(play(GetParam(), "reuse").out, "0 wrong\n");
}

TEST_P(PlainWay, AFaultNamesItsSourceLine) {
  for (int form = 0; form < 7; ++form) {
    EXPECT_THAT(play(GetParam(), "fault", form).err, HasSubstr(place_of(fmt::format("fault {}", form))));
  }
}

TEST_P(PlainWay, AHostThreadNeedsNoStackForTheCompiler) {
  EXPECT_EQ(run_process({"TWINWARP_CACHE_DIR=cache", "TWINWARP_SCHEDULE=" + GetParam().schedule, twinwarp_command(),
                         "run", "--backend", "sim", "--", test_program(GetParam().program), "small_stack"})
                .out,
            "0 wrong\n");
}

INSTANTIATE_TEST_SUITE_P(Execution, PlainWay, testing::Values(kWarp, kThread, kDebugWarp, kDebugThread), way_name);

TEST(Execution, ChecksReportAForgivenRaceAndShakingExposesIt) {
  EXPECT_THAT(play(kChecked, "reuse").err, HasSubstr("race"));
  EXPECT_THAT(play(kShaken, "reuse").out, testing::MatchesRegex("[1-9][0-9]* wrong\n"));
}

TEST(Execution, AFunctorsSharedMemoryIsCheckedInsideALibrarysKernel) {
  EXPECT_THAT(play(kChecked, "functor").err, AllOf(HasSubstr("functors_own"), Not(HasSubstr("'dump'"))));
}

TEST(Execution, ATensorMapInLocalMemoryIsAFault) {
  const Outcome outcome = play(kThread, "local_map");
  EXPECT_EQ(outcome.out, "cudaErrorIllegalAddress\n");
  EXPECT_THAT(outcome.err, HasSubstr("__grid_constant__"));
}

TEST(Execution, TheHostDoesNotGetFarAheadOfTheDevice) { EXPECT_EQ(play(kThread, "queue").out, "0 wrong\n"); }

TEST(Execution, AFullQueueLetsTheHostGoOnIfItsWorkWaitsForTheHost) {
  EXPECT_EQ(play(kThread, "gate").out, "0 wrong\n");
}

// The kernel never ends, so the program is ended once it has spoken.
TEST(Execution, ALongKernelSaysWhereItIs) {
  const std::string script = R"("$0" run --backend sim -- "$1" spin_and_count 2> log & )"
                             R"(until [ -s log ]; do sleep 0.2; done; cat log; kill $!; wait)";
  EXPECT_THAT(run_process({"sh", "-c", script, twinwarp_command(), test_program("execution")}).out,
              AllOf(HasSubstr("count_for_ever"), HasSubstr("still running"), HasSubstr(place_of("long loop"))));
}

}  // namespace
}  // namespace twinwarp::test::exec_tests
