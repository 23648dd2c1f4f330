// Faulty and correct programs under `twinwarp run --check`. In a case, `// expect: KIND` names the finding, or `none`.
// The report must name one of the lines that end in `// fault`, and each that ends in `// finds: KIND`.
// `// flags: FLAG` adds an option of the command.
#include <gmock/gmock.h>

#include <map>
#include <set>
#include <sstream>

#include "core/system/files.h"
#include "run/process.h"

namespace twinwarp::test {
namespace {

namespace fs = std::filesystem;

struct Expectation {
  std::string kind;
  Words flags;
  std::set<int> faulty_lines;
  std::map<int, std::string> further_kinds;  // By line.
};

Expectation read_expectation(const fs::path& source) {
  Expectation expectation;
  std::istringstream lines(internal::read_file(source));
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const std::string last_word = line.substr(line.rfind(' ') + 1);
    if (line.starts_with("// expect:")) expectation.kind = last_word;
    if (line.starts_with("// flags:")) expectation.flags.push_back(last_word);
    if (line.ends_with("// fault")) expectation.faulty_lines.insert(number);
    if (line.ends_with("// finds: " + last_word)) expectation.further_kinds[number] = last_word;
  }
  return expectation;
}

std::set<int> lines_named(const nlohmann::json& findings, const std::string& kind, const fs::path& source) {
  std::set<int> lines;
  for (const auto& finding : findings) {
    if (finding.at("kind") != kind) continue;
    for (const auto& place : finding.at("locations")) {
      nlohmann::json frames = place.value("callers", nlohmann::json::array());
      frames.insert(frames.begin(), place);
      const auto own = std::ranges::find_if(frames, [&](const nlohmann::json& frame) {
        return fs::path(frame.value("file", "")).filename() == source.filename();
      });
      if (own != frames.end() && place.value("role", "") != "launched") lines.insert(own->value("line", 0));
    }
  }
  return lines;
}

using CheckedCase = testing::TestWithParam<const char*>;

TEST_P(CheckedCase, GetsTheFindingThatItExpects) {
  const fs::path source = fs::path(TWINWARP_CASE_FOLDER) / (std::string(GetParam()) + ".cu");
  const Expectation expected = read_expectation(source);
  Words words = {twinwarp_command(), "run", "--check", "--report", "report.json"};
  words.insert(words.end(), expected.flags.begin(), expected.flags.end());
  words.insert(words.end(), {"--", test_program(GetParam())});

  const Outcome outcome = run_process(words);

  SCOPED_TRACE(outcome.err);
  const nlohmann::json& findings = outcome.report.at("findings");
  if (expected.kind == "none") {
    EXPECT_EQ(findings.size(), 0);
    EXPECT_EQ(outcome.status, 0);
    return;
  }
  EXPECT_NE(outcome.status, 0);
  ASSERT_TRUE(std::ranges::any_of(findings, [&](const auto& finding) { return finding.at("kind") == expected.kind; }));
  if (expected.kind == "leak") return;  // Host code has no line info.
  EXPECT_THAT(lines_named(findings, expected.kind, source),
              testing::Contains(testing::AnyOfArray(expected.faulty_lines.begin(), expected.faulty_lines.end())));
  for (const auto& [line, kind] : expected.further_kinds)
    EXPECT_THAT(lines_named(findings, kind, source), testing::Contains(line));
}

INSTANTIATE_TEST_SUITE_P(All, CheckedCase, testing::Values(TWINWARP_CASES),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace twinwarp::test
