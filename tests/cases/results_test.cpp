// Whole programs, against what a GPU printed.
#include <gmock/gmock.h>

#include <set>

#include "core/system/files.h"
#include "tests/cases/case_files.h"
#include "tests/support/process.h"

namespace twinwarp::test {
namespace {

constexpr Target kDefaultSchedule{"sim_default", Backend::kSim, Schedule::kAuto};
constexpr const char* kResultCases[] = {
#include "result_cases.inc"
};

// NVIDIA's libraries need NVIDIA's driver.
bool uses_vendor_library(const CaseSource& source) { return source.path().parent_path().filename() == "vendor"; }

// With a report, a GPU too is reached through our libraries.
Outcome run_case(const CaseSource& source, const Target& target, const Words& flags = {}) {
  Words words = {twinwarp_command(), "run", "--report", "report.json"};
  for (const std::string& version : source.directive("driver"))
    words.insert(words.begin(), "TWINWARP_DRIVER_VERSION=" + version);
  words.insert(words.end(), flags.begin(), flags.end());
  words.insert(words.end(), {"--", test_program(source.name())});
  return run_process(on_target(target, words));
}

void expect_gpus_results(const CaseSource& source, const Outcome& outcome) {
  const std::string expected =
      internal::system::read_file(std::filesystem::path(source.path()).replace_extension("expected"));
  EXPECT_THAT(differences(parse_results(outcome.out), parse_expected(expected)), testing::IsEmpty());
}

using Case = testing::TestWithParam<std::tuple<Target, const char*>>;

TEST_P(Case, PrintsWhatTheGpuPrinted) {
  const auto& [target, id] = GetParam();
  const CaseSource source(id);
  if (!target.present()) GTEST_SKIP() << "this machine has no GPU";
  if (target.backend == Backend::kCuda && !source.directive("skip-on-gpu").empty())
    GTEST_SKIP() << "see the reason in " << source.path();

  if (uses_vendor_library(source)) {
    const Outcome outcome =
        target.backend == Backend::kSim ? run_case(source, target) : run_process({test_program(source.name())});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return expect_gpus_results(source, outcome);
  }

  const Outcome outcome = run_case(source, target);

  EXPECT_EQ(outcome.status, 0) << outcome.err;
  expect_gpus_results(source, outcome);
  const auto& launches = outcome.report.at("launches");
  const int warp = launches.at("warp");
  const int thread = launches.at("thread");
  EXPECT_EQ(launches.at("gpu") > 0, target.backend == Backend::kCuda);
  EXPECT_EQ(warp + thread > 0, target.backend == Backend::kSim);
  if (target.schedule == Schedule::kThread) {
    EXPECT_EQ(warp, 0);
  }
  // The warp schedule may fall back for other kernels, but not for the everyday ones.
  if (target.schedule == Schedule::kWarp && source.name().starts_with("basic_")) {
    EXPECT_EQ(thread, 0) << outcome.report;
  }
}

INSTANTIATE_TEST_SUITE_P(All, Case,
                         testing::Combine(testing::Values(kTargets[0], kTargets[1], kTargets[2], kDefaultSchedule),
                                          testing::ValuesIn(kResultCases)),
                         [](const auto& info) {
                           return std::filesystem::path(std::get<1>(info.param)).filename().string() + "_" +
                                  std::get<0>(info.param).name;
                         });

using CaseUnderCheck = testing::TestWithParam<const char*>;

TEST_P(CaseUnderCheck, HasTheSameResultsAndOnlyItsKnownFindings) {
  const CaseSource source(GetParam());
  const Words known = source.directive("check-finds");

  const Outcome outcome = run_case(source, kDefaultSchedule, {"--check"});

  SCOPED_TRACE(outcome.err);
  std::set<std::string> kinds;
  for (const auto& finding : outcome.report.at("findings")) kinds.insert(finding.at("kind").get<std::string>());
  EXPECT_THAT(kinds, testing::UnorderedElementsAreArray(known));
  EXPECT_EQ(outcome.status, known.empty() ? 0 : 1);
  if (source.directive("check-changes-results").empty()) expect_gpus_results(source, outcome);
}

INSTANTIATE_TEST_SUITE_P(All, CaseUnderCheck, testing::ValuesIn(kResultCases),
                         [](const auto& info) { return std::filesystem::path(info.param).filename().string(); });

}  // namespace
}  // namespace twinwarp::test
