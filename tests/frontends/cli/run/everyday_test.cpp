// Programs that check their own results, on every target.
#include <gmock/gmock.h>

#include "tests/support/process.h"

namespace twinwarp::test::run_tests {
namespace {

class OnTarget : public testing::TestWithParam<std::tuple<Target, std::string>> {
 protected:
  void SetUp() override {
    if (!target().present()) GTEST_SKIP() << "this machine has no GPU";
  }

  static const Target& target() { return std::get<0>(GetParam()); }
  static const std::string& name() { return std::get<1>(GetParam()); }

  // With a report, a GPU too is reached through our libraries.
  static Outcome run(const std::string& program, const Words& arguments = {}) {
    Words words = {twinwarp_command(), "run", "--report", "report.json", "--", test_program(program)};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return run_process(on_target(target(), words));
  }
};

template <typename... Names>
auto on_every_target(Names... names) {
  return testing::Combine(testing::ValuesIn(kTargets), testing::Values(std::string(names)...));
}

std::string label_of(const testing::TestParamInfo<OnTarget::ParamType>& info) {
  return std::get<1>(info.param) + "_" + std::get<0>(info.param).name;
}

using Scene = OnTarget;

TEST_P(Scene, MeetsItsOwnChecks) {
  const Outcome outcome = run("everyday", {name()});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

INSTANTIATE_TEST_SUITE_P(All, Scene,
                         on_every_target("memory_kinds", "pitched", "symbols_and_reset", "attributes", "driver",
                                         "exit_during_launch", "wild_pointer"),
                         label_of);

using Example = OnTarget;

TEST_P(Example, MatchesItsHostReference) {
  const Outcome outcome = run_process(
      on_target(target(), {beside_program("../examples") / name(), beside_program(name() + ".twb"), "picture.png"}));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

INSTANTIATE_TEST_SUITE_P(All, Example, on_every_target("raytrace"), label_of);

}  // namespace
}  // namespace twinwarp::test::run_tests
