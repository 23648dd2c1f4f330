// Whole programs on every target. A case prints lines of `KIND LABEL VALUE`, and NAME.expected holds an H100's:
// `exact` and `bits` values must be equal, and `close` ones within 0.1%. Only the hardware defines `bits`.
#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <sstream>

#include "core/system/files.h"
#include "run/process.h"

namespace twinwarp::test {
namespace {

using Results = std::map<std::string, std::string>;

Results results_of(const std::string& text, const std::string& wanted_kind) {
  Results results;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string kind;
    std::string label;
    if (fields >> kind >> label >> std::ws && kind == wanted_kind) std::getline(fields, results[label]);
  }
  return results;
}

void expect_same_results(const std::string& printed, const std::string& expected) {
  for (const char* kind : {"exact", "bits"}) {
    Results results = results_of(printed, kind);
    for (const auto& [label, value] : results_of(expected, kind)) EXPECT_EQ(results[label], value) << label;
  }
  const Results close = results_of(printed, "close");
  for (const auto& [label, value] : results_of(expected, "close")) {
    ASSERT_TRUE(close.contains(label)) << label;
    EXPECT_NEAR(std::stod(close.at(label)), std::stod(value), std::abs(std::stod(value)) * 1e-3) << label;
  }
}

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

using Case = OnTarget;

TEST_P(Case, PrintsWhatTheGpuPrinted) {
  if (name() == "graph_conditions" && target().backend == Backend::kCuda) {
    GTEST_SKIP() << "our libraries refuse conditional nodes on a GPU";
  }
  if (name() == "memory_waits" && target().backend == Backend::kCuda) {
    GTEST_SKIP() << "on a GPU, our libraries also wait for a batched copy from host to host";
  }
  const Outcome outcome = run(name());
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  expect_same_results(outcome.out, internal::read_file(test_program(name() + ".expected")));

  const auto& launches = outcome.report.at("launches");
  const int warp = launches.at("warp");
  const int thread = launches.at("thread");
  EXPECT_EQ(launches.at("gpu") > 0, target().backend == Backend::kCuda);
  EXPECT_EQ(warp + thread > 0, target().backend == Backend::kSim);
  // The warp schedule may pass other kernels on, but must take the everyday ones.
  if (target().schedule == Schedule::kThread || name().starts_with("basic_")) {
    EXPECT_EQ(target().schedule == Schedule::kThread ? warp : thread, 0) << outcome.report;
  }
}

INSTANTIATE_TEST_SUITE_P(All, Case, on_every_target(TWINWARP_CASES), label_of);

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
}  // namespace twinwarp::test
