// JUnit XML: a test case for each launch, and one for each failure of the run as a whole.
#include <fmt/format.h>

#include "core/report/summary.h"
#include "frontends/cli/formats/outcome.h"

namespace twinwarp::cli::formats {
namespace {

using Verdict = ReplayedLaunch::Verdict;

struct Suite {
  std::size_t tests = 0, failures = 0, skipped = 0;
  std::string cases;

  // The arguments must already be escaped as XML.
  void add(std::string_view group, std::string_view name, std::string_view content) {
    ++tests;
    cases += fmt::format(R"(    <testcase classname="{}" name="{}")", group, name);
    cases += content.empty() ? "/>\n" : fmt::format(">\n      {}\n    </testcase>\n", content);
  }
};

std::string message_of(const ReplayedLaunch& launch) {
  std::vector<std::string> parts;
  if (launch.verdict == Verdict::kNotReplayed) parts.emplace_back("not replayed");
  if (launch.verdict == Verdict::kDiffersByOrder)
    parts.emplace_back("the results differ, and depend on execution order");
  if (std::string causes = internal::report::describe_causes(launch); !causes.empty())
    parts.push_back(std::move(causes));
  if (!launch.differences.empty()) parts.push_back(internal::report::describe_extent(launch.differences.front()));
  return escaped(fmt::to_string(fmt::join(parts, ": ")));
}

std::string details_of(const ReplayedLaunch& launch) {
  std::string text = internal::report::describe(launch.config);
  for (const Difference& difference : launch.differences) {
    text += fmt::format("\n{}\n  {}", escaped(internal::report::describe_extent(difference)),
                        escaped(internal::report::describe_first(difference)));
  }
  return text;
}

void add_launch(Suite& suite, const Outcome& outcome, const ReplayedLaunch& launch) {
  std::string content;
  if (outcome.fails_on(launch.verdict)) {
    ++suite.failures;
    content = fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", name_of(launch.verdict),
                          message_of(launch), details_of(launch));
  } else if (launch.verdict == Verdict::kNotReplayed || launch.verdict == Verdict::kDiffersByOrder) {
    ++suite.skipped;
    content = fmt::format(R"(<skipped message="{}">{}</skipped>)", message_of(launch), details_of(launch));
  } else if (internal::report::has_causes(launch)) {
    content = fmt::format("<system-out>{}</system-out>", message_of(launch));
  }
  suite.add(escaped(launch.kernel), "launch " + internal::report::launch_number(outcome.replay, launch), content);
}

}  // namespace

std::string as_junit(const Outcome& outcome) {
  Suite suite;
  for (const ReplayedLaunch& launch : outcome.replay.launches) add_launch(suite, outcome, launch);
  for (const std::string& failure : outcome.failures()) {
    ++suite.failures;
    suite.add("twinwarp", escaped(failure), fmt::format(R"(<failure message="{}"/>)", escaped(failure)));
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="{0}" failures="{1}" errors="0">
  <testsuite name="{3}" tests="{0}" failures="{1}" errors="0" skipped="{2}">
{4}    <system-out>{5}</system-out>
  </testsuite>
</testsuites>
)",
                     suite.tests, suite.failures, suite.skipped, escaped(outcome.subject), suite.cases,
                     escaped(internal::report::describe_devices(outcome.replay)));
}

}  // namespace twinwarp::cli::formats
