// The captures in h100/ were recorded on that GPU, each from the program of its name.
#include "tests/contract/contract.h"
#include "tests/core/capture/capture_file.h"
#include "tests/support/process.h"

namespace twinwarp::test::capture_tests {
namespace {

using testing::HasSubstr;

using H100Captures = testing::TestWithParam<Target>;

TEST_P(H100Captures, ReplayWithTheSameBits) {
  if (!GetParam().present()) GTEST_SKIP() << "this machine has no GPU";
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(beside_program("h100"))) {
    const Replay result = replay(file, {{GetParam().backend, GetParam().schedule}});
    EXPECT_THAT(result.recorded_on, testing::ElementsAre("NVIDIA H100 80GB HBM3"));
    EXPECT_TRUE(result.agrees()) << file << to_string(result);
    EXPECT_FALSE(result.launches.empty()) << file;
    EXPECT_EQ(result.count(ReplayedLaunch::Verdict::kSame), result.launches.size()) << file << to_string(result);
    ++files;
  }
  EXPECT_GE(files, 3);
}

INSTANTIATE_TEST_SUITE_P(All, H100Captures, testing::ValuesIn(kTargets), testing::PrintToStringParamName());

TEST(H100Capture, WithOneChangedValueFailsTheCommandByName) {
  const ScratchFile file;
  std::filesystem::copy_file(beside_program("h100/parity_sample.twc"), file);
  const Words command = {twinwarp_command(), "replay", "--backend", "sim", file.string()};
  EXPECT_EQ(run_process(command).status, 0);

  change_written_page(file, 1, [](char* page) { ++reinterpret_cast<std::uint32_t*>(page)[17]; });
  const Outcome outcome = run_process(command);
  EXPECT_EQ(outcome.status, 1);
  for (const char* words : {"aunch 2", "softmax", "argument 2", "element 17", "1 ULP"}) {
    EXPECT_THAT(outcome.out + outcome.err, HasSubstr(words));
  }
}

}  // namespace
}  // namespace twinwarp::test::capture_tests
