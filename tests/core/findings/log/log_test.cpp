// What a log makes of a backend's findings.
#include "core/findings/log.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "core/raw/checks.h"
#include "core/symbols/spelling.h"

namespace twinwarp::test::log_tests {
namespace {

using backend::FindingKind;
using backend::Role;
using internal::report::Report;
using testing::ElementsAre;
using testing::Field;

backend::Place access_at(std::uint32_t line, const std::string& kernel = "blur") {
  return {.role = Role::kWritten, .source = {{"blur.cu", line}}, .kernel = kernel};
}

backend::Finding race(std::uint32_t line, std::uint64_t object, const std::string& other_kernel = "blur") {
  return {.kind = FindingKind::kRace,
          .message = "at line " + std::to_string(line),
          .places = {access_at(line), access_at(1, other_kernel)},
          .object = object};
}

Report report_of(const std::vector<backend::Finding>& findings) {
  internal::findings::FindingLog log(CheckMode::kOn);
  for (const backend::Finding& finding : findings) log.receive(finding);
  Report report;
  log.fill(report);
  return report;
}

auto shows(const std::string& message, std::uint64_t count) {
  return testing::AllOf(Field(&Finding::message, message), Field(&Finding::count, count));
}

TEST(FindingLog, EveryKindHasAFixAndTheBackendsComesFirst) {
  for (const std::string_view name : backend::kFindingKindNames) {
    const Report report = report_of({{.kind = backend::parse_finding_kind(name).value_or(FindingKind::kFault)}});
    EXPECT_THAT(report.findings.at(0).fix, testing::EndsWith(".")) << name;
  }
  const Report report = report_of({{.kind = FindingKind::kLeak, .message = "lost", .bytes = 8, .fix = "Free it."}});
  EXPECT_EQ(to_string(report.findings.at(0)), "leak: lost (8 bytes)\n  fix: Free it.\n");
}

TEST(FindingLog, FindingsOnOneObjectFoldIntoTheFirst) {
  EXPECT_THAT(report_of({race(2, 7), race(3, 7), race(4, 7)}).findings, ElementsAre(shows("at line 2", 3)));
}

TEST(FindingLog, AFoldedPairStaysFoldedOnAnotherObject) {
  EXPECT_THAT(report_of({race(2, 7), race(3, 7), race(3, 8), race(4, 8)}).findings, ElementsAre(shows("at line 2", 4)));
}

TEST(FindingLog, AnotherObjectKernelOrKindIsAnotherBug) {
  backend::Finding overrun = race(5, 7);
  overrun.kind = FindingKind::kOutOfBounds;
  EXPECT_EQ(report_of({race(2, 7), race(3, 8), race(4, 7, "sharpen"), overrun}).findings.size(), 4);
}

TEST(FindingLog, WithNoObjectOnlyEqualLocationsFold) {
  EXPECT_THAT(report_of({race(2, 0), race(3, 0), race(2, 0)}).findings,
              ElementsAre(shows("at line 2", 2), shows("at line 3", 1)));
}

TEST(FindingLog, ASuppressedFindingHidesNoOther) {
  const std::string rules = testing::TempDir() + "rules" + std::to_string(getpid());
  std::ofstream(rules) << "race blur.cu:2\n";
  setenv(internal::raw::kSuppressVariable, rules.c_str(), 1);
  const Report report = report_of({race(2, 7), race(3, 7), race(2, 7)});
  unsetenv(internal::raw::kSuppressVariable);
  std::filesystem::remove(rules);
  EXPECT_THAT(report.findings, ElementsAre(shows("at line 3", 1)));
  EXPECT_EQ(report.suppressed, 2);
}

TEST(FindingText, OnlyLongNamesAreAbbreviated) {
  using internal::symbols::abbreviated;
  const std::string type(100, 'T');
  EXPECT_EQ(abbreviated("blur<float, 3>(float*)"), "blur<float, 3>(float*)");
  EXPECT_EQ(abbreviated("blur<Tile<" + type + ">, 3>(float*)"), "blur<Tile<...>, 3>(float*)");
  EXPECT_EQ(abbreviated("blur<" + type + ", ((1)>(2)), (1)<(2)>(View<int>)"), "blur<...>(View<...>)");
  EXPECT_EQ(abbreviated("blur<int>(" + type + ")"), "blur<...>(...)");
  EXPECT_EQ(abbreviated("Log<" + type + ">::operator<<"), "Log<...>::operator<<");
  EXPECT_EQ(abbreviated("_Z200" + type + type).size(), 103);
}

TEST(FindingText, AbbreviatesKernelsAndHostFunctions) {
  const std::string name = "blur<" + std::string(100, 'T') + ">(float*)";
  Finding::Location location{{.file = "blur.cu", .line = 1}, "read"};
  location.kernel = name;
  location.callers = {{.file = "main.cu", .line = 2, .function = name}};
  EXPECT_EQ(to_string({.kind = "race", .message = "found", .locations = {location}}),
            "race: found\n  read at blur.cu:1\n    called from main.cu:2, in blur<...>\n    in blur<...>(float*)\n");
}

}  // namespace
}  // namespace twinwarp::test::log_tests
