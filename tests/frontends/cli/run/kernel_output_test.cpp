// What kernels print, beyond the formats that tests/cases compares with a GPU's.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/text.h"
#include "tests/support/process.h"

namespace twinwarp::test::run_tests {
namespace {

using testing::HasSubstr;

class KernelOutput : public testing::TestWithParam<const char*> {
 protected:
  static Outcome run(const std::string& line) {
    return run_process({GetParam(), twinwarp_command(), "run", "--backend", "sim", "--report", "report.json", "--",
                        "sh", "-c", "\"$0\" " + line, test_program("verdict_scenes")});
  }
};

// The words are an H200's.
TEST_P(KernelOutput, EachFailedAssertionHasItsLineAndNoThreadPassesTheNextBarrier) {
  const Outcome outcome = run("assertions");
  std::vector<testing::Matcher<std::string>> expected;
  for (const int block : {0, 1}) {
    for (const char* thread : {"1,0,0", "19,1,0", "5,3,0"}) {
      expected.emplace_back(testing::EndsWith(
          fmt::format("scenes.cu:20: void check_threads(int): block: [{},0,0], thread: [{}] Assertion `thread % period "
                      "!= 1` failed.",
                      block, thread)));
    }
  }
  std::vector<std::string> lines;
  for (const std::string_view line : internal::split(outcome.err, '\n')) {
    if (internal::contains(line, "Assertion")) lines.emplace_back(line);
  }
  EXPECT_THAT(lines, testing::UnorderedElementsAreArray(expected));
  EXPECT_EQ(outcome.out, "error 710");
  ASSERT_EQ(outcome.report.at("findings").size(), 1) << outcome.err;
  EXPECT_EQ(outcome.report["findings"][0]["kind"], "assert");
}

TEST_P(KernelOutput, AFailedAssertionEndsTheThreadsThatWaitForIt) {
  const Outcome outcome = run("assertion_with_waiters");
  EXPECT_EQ(outcome.out, "error 710");
  EXPECT_THAT(outcome.err, HasSubstr("block: [0,0,0], thread: [0,0,0] Assertion"));
}

// CUDA C++ Programming Guide, "Formatted Output". With `hh`, an H200 prints all but the last argument.
TEST_P(KernelOutput, AConversionForWhichAGpuHasNoArgumentStands) {
  EXPECT_EQ(run("unknown_formats").out, std::string(32, '1') + " %d %5s% 1 %zu %.*f 44 2 %d");
}

TEST_P(KernelOutput, TheBuffersSizeIsFixedOnceAKernelMayHavePrinted) { EXPECT_EQ(run("late_buffer_size").out, "01"); }

TEST_P(KernelOutput, MuchTextTakesLittleMemoryAndIsAllPrinted) {
  EXPECT_EQ(run("chatter | wc -l").out, "64001\n");
  EXPECT_THAT(run("chatter > /dev/null; echo $?").out, "0\n");
}

INSTANTIATE_TEST_SUITE_P(With, KernelOutput,
                         testing::Values("TWINWARP_SCHEDULE=thread", "TWINWARP_SCHEDULE=warp", "TWINWARP_CHECK=1"));

}  // namespace
}  // namespace twinwarp::test::run_tests
