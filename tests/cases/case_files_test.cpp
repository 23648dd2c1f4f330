#include "tests/cases/case_files.h"

#include <gmock/gmock.h>

namespace twinwarp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

auto is_rejected_as(const char* words) { return testing::ThrowsMessage<std::invalid_argument>(HasSubstr(words)); }

TEST(CaseHarness, RejectsALineThatItCannotParse) {
  for (const char* text : {"cudaFree(p): 0\n", "exact a 1\n\nexact b 2\n", "exact a\n", "exat a 1\n", "close a 1x\n"})
    EXPECT_THAT([&] { parse_results(text); }, is_rejected_as("KIND LABEL VALUE")) << text;
}

TEST(CaseHarness, RejectsARepeatedLabel) {
  EXPECT_THAT([] { parse_results("exact a 3\nexact b 0\nbits a 46\n"); }, is_rejected_as("'a' is repeated"));
}

TEST(CaseHarness, RejectsAnExpectedFileWithNoGpuOrNoResults) {
  EXPECT_THAT([] { parse_expected("exact a 1\n"); }, is_rejected_as("record-expected"));
  EXPECT_THAT([] { parse_expected("# NVIDIA H100, driver 580.1\n"); }, is_rejected_as("no results"));
}

TEST(CaseHarness, ReportsEachDifferentMissingAndExtraResult) {
  const Results expected = parse_results("exact a 1 2\nbits b ff\nclose c 1000\nclose d 1000\nexact e 0\n");
  const Results printed = parse_results("exact a 1 2\nbits b fe\nclose c 1000.9\nclose d 1001.1\nexact f 0\n");
  EXPECT_THAT(differences(printed, expected), ElementsAre(HasSubstr("b is fe"), HasSubstr("d is 1001.1"),
                                                          HasSubstr("e is missing"), HasSubstr("f was not printed")));
}

}  // namespace
}  // namespace twinwarp::test
