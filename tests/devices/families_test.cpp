#include <gmock/gmock.h>

#include "core/system/files.h"
#include "run/process.h"

namespace twinwarp::test {
namespace {

using MemoryFamilies = testing::TestWithParam<Target>;

TEST_P(MemoryFamilies, PrintEveryLineThatTheGpuPrinted) {
  if (!GetParam().present()) GTEST_SKIP() << "this machine has no GPU";
  const std::string program = test_program("memory_families");
  const Outcome outcome =
      run_process(on_target(GetParam(), {twinwarp_command(), "run", "--report", "report.json", "--", program}));
  EXPECT_EQ(outcome.out, internal::read_file(program + ".expected")) << outcome.err;
}

INSTANTIATE_TEST_SUITE_P(All, MemoryFamilies, testing::ValuesIn(kTargets),
                         [](const auto& info) { return std::string(info.param.name); });

}  // namespace
}  // namespace twinwarp::test
