// Faulty and correct programs under `twinwarp run --check`.
#include <gmock/gmock.h>

#include <set>

#include "tests/cases/case_files.h"
#include "tests/support/process.h"

namespace twinwarp::test {
namespace {

constexpr const char* kCheckCases[] = {
#include "check_cases.inc"
};

// The lines of the case's own source that the finding points to.
std::set<int> lines_named(const nlohmann::json& finding, const CaseSource& source) {
  std::set<int> lines;
  for (const auto& location : finding.at("locations")) {
    if (location.value("role", "") == "launched") continue;
    nlohmann::json frames = location.value("callers", nlohmann::json::array());
    frames.insert(frames.begin(), location);
    for (const nlohmann::json& frame : frames) {
      if (std::filesystem::path(frame.value("file", "")).filename() == source.path().filename())
        lines.insert(frame.value("line", 0));
    }
  }
  return lines;
}

// A case with flags of its own is a program by itself, and the others are built as one for each folder.
Words command_of(const CaseSource& source) {
  if (!source.directive("nvcc").empty()) return {test_program(source.name())};
  return {test_program("checks_" + source.path().parent_path().filename().string()), source.name()};
}

Outcome run_checked(const CaseSource& source, Words words) {
  for (const Words& more : {Words{twinwarp_command(), "run", "--check", "--report", "report.json"},
                            source.directive("flags"), Words{"--"}, command_of(source)})
    words.insert(words.end(), more.begin(), more.end());
  return run_process(words);
}

void expect_marked_findings(const CaseSource& source, const Outcome& outcome) {
  const std::string expected_kind = source.directive("expect").at(0);

  SCOPED_TRACE(outcome.err);
  const nlohmann::json& findings = outcome.report.at("findings");
  EXPECT_EQ(outcome.status == 0, expected_kind == "none");
  EXPECT_EQ(findings.empty(), expected_kind == "none");
  const std::map<int, std::string> marked = source.marked_lines();
  std::map<int, std::string> missed = marked;
  for (const auto& finding : findings) {
    const std::string kind = finding.at("kind");
    bool is_expected = kind == "leak" && expected_kind == "leak";  // Host code has no line info.
    for (const int line : lines_named(finding, source)) {
      if (!marked.contains(line) || marked.at(line) != kind) continue;
      is_expected = true;
      missed.erase(line);
    }
    EXPECT_TRUE(is_expected) << "no marked line expects this " << kind << ": " << finding.at("message");
  }
  if (expected_kind != "leak") {
    EXPECT_THAT(missed, testing::IsEmpty());
  }
}

using CheckedCase = testing::TestWithParam<const char*>;

TEST_P(CheckedCase, GetsTheFindingsThatItExpectsAndNoOthers) {
  const CaseSource source(GetParam());
  expect_marked_findings(source, run_checked(source, {"TWINWARP_THREADS=5"}));
  if (!source.directive("slow").empty()) return;
  for (const char* setting : {"TWINWARP_THREADS=1", "TWINWARP_SCHEDULE=thread"}) {
    SCOPED_TRACE(setting);
    expect_marked_findings(source, run_checked(source, {setting}));
  }
}

INSTANTIATE_TEST_SUITE_P(All, CheckedCase, testing::ValuesIn(kCheckCases),
                         [](const auto& info) { return std::filesystem::path(info.param).filename().string(); });

}  // namespace
}  // namespace twinwarp::test
