// Programs as they come, on the simulator, and what those that cannot run are told.
#include <gmock/gmock.h>

#include <csignal>

#include "tests/support/process.h"

namespace twinwarp::test::programs_tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Values;

Outcome simulate(const Words& program) {
  Words words = {twinwarp_command(), "run", "--backend", "sim", "--"};
  words.insert(words.end(), program.begin(), program.end());
  return run_process(words);
}

void expect_quiet_success(const Words& program) {
  const Outcome outcome = simulate(program);
  EXPECT_EQ(outcome.status, 0) << testing::PrintToString(program);
  EXPECT_THAT(outcome.err, testing::AnyOf("", "twinwarp: no kernel ran (0 launches)\n"));
}

std::string name_of(const testing::TestParamInfo<const char*>& scene) { return scene.param; }

using HostHabit = testing::TestWithParam<const char*>;

TEST_P(HostHabit, Works) { expect_quiet_success({test_program("host_habits"), GetParam()}); }

INSTANTIATE_TEST_SUITE_P(Programs, HostHabit,
                         Values("threads", "children", "fork_after_use", "destructors", "first_launch_at_exit"),
                         name_of);

using Language = testing::TestWithParam<const char*>;

TEST_P(Language, WorksOptimisedAndForDebugging) {
  for (const char* program : {"language", "language_debug"}) {
    for (const char* way : {"TWINWARP_SCHEDULE=thread", "TWINWARP_SCHEDULE=warp", "TWINWARP_CHECK=1"}) {
      expect_quiet_success({"env", way, test_program(program), GetParam()});
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Programs, Language, Values("variadic", "rounding", "aligned_malloc", "block_size"), name_of);

TEST(Programs, ALibraryOpenedAgainStartsAfresh) {
  for (const char* library : {"plugin_zstd.so", "plugin_lz4.so", "plugin_lineinfo.so"}) {
    expect_quiet_success({test_program("host_habits"), "plugin", test_program(library)});
  }
}

TEST(Programs, AHandlerGetsTheProgramsFaultsAndNotAKernels) {
  for (const char* scene : {"handler_before", "handler_after"}) {
    const Outcome outcome = simulate({test_program("host_habits"), scene});
    EXPECT_EQ(outcome.status, 0) << scene << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("illegal address"));
  }
  EXPECT_EQ(simulate({test_program("host_habits"), "no_handler"}).status, -SIGSEGV);
}

TEST(Programs, AddressSanitizerReportsOnlyTheProgramsFaults) {
  const std::string program = test_program("host_habits_asan");
  expect_quiet_success({program, "threads"});
  expect_quiet_success({program, "plugin", test_program("plugin_zstd.so")});
  EXPECT_EQ(simulate({program, "kernel_fault"}).status, 0);
  EXPECT_THAT(simulate({program, "overflow"}).err, HasSubstr("heap-buffer-overflow"));
}

TEST(Programs, AStaticLibraryOverridesAWeakFunction) {
  EXPECT_EQ(simulate({test_program("linked_whole")}).out, "0:5 0:205 ");
}

TEST(Programs, SeparateUnitsNeedNoCubin) { EXPECT_EQ(simulate({test_program("linked_from_ptx")}).out, "0:5 0:205 "); }

TEST(Programs, AnOverrideWithNoPtxRefusesOnlyTheKernelThatCallsIt) {
  const Outcome outcome = simulate({test_program("linked_in_part")});
  EXPECT_EQ(outcome.out, "0:5 209:5 ");
  EXPECT_THAT(outcome.err, HasSubstr("'choice()' was linked with no PTX"));
}

using RunTimeCubin = testing::TestWithParam<const char*>;

TEST_P(RunTimeCubin, RunsInAnotherProcess) {
  expect_quiet_success({"sh", "-c", R"("$0" $1 saved && "$0" load saved)", test_program("run_time_code"), GetParam()});
}

INSTANTIATE_TEST_SUITE_P(Programs, RunTimeCubin,
                         Values("nvrtc", "dlopen_versioned", "dlopen_plain", "link_ptx", "link_cubins", "link_lto",
                                "link_lto_caller", "link_lto_callee", "link_device_runtime", "link_lto_device_runtime",
                                "driver_link"),
                         name_of);

TEST(Programs, Cuda12GetsItsOwnLayoutsAndCodes) {
  for (const char* scene : {"properties", "launches"}) expect_quiet_success({test_program("version12"), scene});
}

TEST(Programs, AFatbinWithNoPtxGetsItsRemedy) {
  const Outcome outcome = simulate({"sh", "-c", R"("$0" plugin "$1" 2> /dev/null; true)", test_program("host_habits"),
                                    test_program("plugin_no_ptx.so")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("cannot run"), HasSubstr("plugin_no_ptx.so(fatbin)' has only SASS"),
                                 HasSubstr("-arch=sm_90")));
}

TEST(Programs, ACubinForAnotherGenerationDoesNotLoadForThePtxThatItCarries) {
  const Outcome outcome = simulate({test_program("host_habits"), "plugin", test_program("plugin_ampere.so")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("only SASS for sm_80"), HasSubstr("-arch=sm_90")));
}

TEST(Programs, PtxThatIsOlderThanTheCubinIsARefusal) {
  const Outcome outcome = simulate({test_program("host_habits"), "plugin", test_program("plugin_older_ptx.so")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("its PTX is for compute_80"), HasSubstr("code=compute_90")));
}

}  // namespace
}  // namespace twinwarp::test::programs_tests
