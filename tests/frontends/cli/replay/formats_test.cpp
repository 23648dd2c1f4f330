// The reports, from replays that are made by hand.
#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/report/summary.h"
#include "frontends/cli/formats/outcome.h"

namespace twinwarp::cli::formats {
namespace {

using enum ReplayedLaunch::Verdict;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string kHostile = "<script>&\"']]>\x1b[2J\xc2\x9b\xff\xef\xbf\xbf é";

ReplayedLaunch& add(Outcome& outcome, ReplayedLaunch::Verdict verdict, const std::string& kernel = "scale") {
  ReplayedLaunch launch{.number = outcome.replay.launches.size() + 1,
                        .kernel = kernel,
                        .config = {.grid = 4, .block = 256},
                        .verdict = verdict};
  if (verdict == kDiffersByOrder) launch.order = "it has floating-point atomics";
  if (verdict == kNotReplayed) launch.reason = "it uses the device heap";
  if (verdict == kDifferent || verdict == kDiffersByOrder) {
    launch.differences = {{.place = "argument 2",
                           .argument = 2,
                           .type = type_of<double>(),
                           .elements = 1000,
                           .count = 3,
                           .first = {270, 0x3ff0000000000000, 0x3ff0000000000001, "1", "1.0000000000000002", 1},
                           .most_ulps = 4,
                           .map = {0, 3, 0, 0}}};
  }
  return outcome.replay.launches.emplace_back(launch);
}

Outcome outcome_of(std::initializer_list<ReplayedLaunch::Verdict> verdicts) {
  Outcome outcome{.subject = "a.twc", .replay = {.recorded_on = {"H100"}, .replayed_on = "simulator"}};
  for (const auto verdict : verdicts) add(outcome, verdict);
  return outcome;
}

Outcome one_of_each() { return outcome_of({kSame, kWithinTolerance, kDifferent, kDiffersByOrder, kNotReplayed}); }

Outcome hostile() {
  Outcome outcome = one_of_each();
  outcome.subject = outcome.program_failure = outcome.replay.replayed_on = outcome.replay.recorded_on[0] = kHostile;
  for (ReplayedLaunch& launch : outcome.replay.launches) {
    launch.kernel = launch.reason = launch.race = launch.order = kHostile;
    for (Difference& difference : launch.differences) {
      difference.place = difference.first.recorded = difference.first.replayed = kHostile;
    }
  }
  return outcome;
}

TEST(Verdict, NeedsALaunchThatWasReplayedAndNoneThatDiffers) {
  EXPECT_TRUE(outcome_of({kSame, kWithinTolerance, kDiffersByOrder}).replay.agrees());
  EXPECT_TRUE(outcome_of({kSame, kWithinTolerance, kDiffersByOrder}).passed());
  for (const Outcome& outcome : {outcome_of({}), outcome_of({kNotReplayed}), outcome_of({kSame, kDifferent})}) {
    EXPECT_FALSE(outcome.replay.agrees());
    EXPECT_FALSE(outcome.passed());
    EXPECT_THAT(as_junit(outcome), HasSubstr("<failure "));
  }
}

TEST(Verdict, WhatWasNotComparedFails) {
  Outcome cut_short = outcome_of({kSame});
  cut_short.replay.is_cut_short = cut_short.allows_refusals = true;
  for (const Outcome& outcome : {outcome_of({kSame, kNotReplayed}), cut_short}) {
    EXPECT_FALSE(outcome.replay.agrees());
    EXPECT_FALSE(outcome.passed());
    EXPECT_THAT(as_text(outcome), HasSubstr("Failed: "));
    EXPECT_THAT(as_junit(outcome), HasSubstr(R"(failures="1" errors="0" skipped="0")"));
  }
}

TEST(Verdict, StrictExcusesNothing) {
  for (Outcome outcome : {outcome_of({kSame, kDiffersByOrder}), outcome_of({kSame, kNotReplayed})}) {
    outcome.allows_refusals = true;
    EXPECT_TRUE(outcome.passed());
    EXPECT_THAT(as_junit(outcome), HasSubstr(R"(failures="0" errors="0" skipped="1")"));
    outcome.is_strict = true;
    EXPECT_FALSE(outcome.passed());
    EXPECT_THAT(as_text(outcome), HasSubstr("Failed: --strict"));
    EXPECT_THAT(as_junit(outcome), HasSubstr(R"(failures="1" errors="0" skipped="0")"));
  }
}

TEST(Verdict, EachFormatTellsOfAFailedProgram) {
  Outcome outcome = outcome_of({kSame});
  outcome.program_failure = "the program ended with status 3";
  EXPECT_FALSE(outcome.passed());
  for (const auto write : {as_text, as_json, as_junit, as_html}) EXPECT_THAT(write(outcome), HasSubstr("status 3"));
}

TEST(Verdict, EachFormatTellsOfAFaultThatBothSidesHad) {
  Outcome outcome = outcome_of({});
  add(outcome, kSame).reason = "it failed as in the recording";
  for (const auto write : {as_text, as_json, as_junit, as_html}) EXPECT_THAT(write(outcome), HasSubstr("failed as in"));
}

TEST(Text, NamesTheFirstDifferenceAndCountsEachVerdictApart) {
  EXPECT_THAT(
      as_text(one_of_each()),
      AllOf(HasSubstr("launch 3, of kernel 'scale' (grid 4, block 256)"),
            HasSubstr("argument 2 (float64): 3 of 1000 elements differ, by at most 4 ULPs"),
            HasSubstr("element 270: recorded 1 (0x3ff0000000000000), replayed 1.0000000000000002 "
                      "(0x3ff0000000000001), 1 ULP apart"),
            HasSubstr("launch 4: it has floating-point atomics"), HasSubstr("launch 5: it uses the device heap"),
            testing::EndsWith("5 launches: 1 the same, 1 within tolerance, 1 different, 1 different by "
                              "order, 1 not replayed.\n")));
}

TEST(Text, TellsOfACaptureThatWasCutShortAndOfSeveralDevices) {
  Outcome outcome = outcome_of({kSame});
  EXPECT_THAT(as_text(outcome), Not(HasSubstr("cut short")));
  outcome.replay.is_cut_short = true;
  outcome.replay.recorded_on.emplace_back("L4");
  add(outcome, kDifferent).source = 1;
  EXPECT_THAT(as_text(outcome), AllOf(HasSubstr("cut short"), HasSubstr("device 2 (L4)"), HasSubstr("2 on device 2")));
}

TEST(Text, OnlyPrintableUtf8IsKept) {
  EXPECT_EQ(internal::report::printable("a é 世 🙂"), "a é 世 🙂");
  EXPECT_EQ(internal::report::printable(std::string("\0\n\x7f", 3)), R"(\x00\x0a\x7f)");
  // Too long a form, a surrogate, a code beyond Unicode, and a character that is cut off.
  EXPECT_EQ(internal::report::printable("\xc0\xaf\xed\xa0\x80\xf4\x90\x80\x80\xe4\xb8"),
            R"(\xc0\xaf\xed\xa0\x80\xf4\x90\x80\x80\xe4\xb8)");
}

TEST(Formats, TenThousandLaunchesStayShort) {
  Outcome repeats = outcome_of({}), distinct = outcome_of({});
  for (int i = 0; i < 10000; ++i) {
    add(repeats, kDifferent);
    add(distinct, kDifferent, "kernel" + std::to_string(i));
  }
  EXPECT_THAT(as_text(repeats), HasSubstr("launches 2, 3, 4 and 9996 more"));
  EXPECT_THAT(as_text(distinct), HasSubstr("and 9979 launches besides"));
  for (const Outcome* outcome : {&repeats, &distinct}) {
    EXPECT_LT(std::ranges::count(as_text(*outcome), '\n'), 100);
    EXPECT_LT(as_html(*outcome).size(), 200'000);
  }
}

TEST(Formats, NamesStayText) {
  const auto is_clean = Not(testing::AnyOf(HasSubstr("\x1b"), HasSubstr("\x9b"), HasSubstr("\xff"), HasSubstr("\xef")));
  EXPECT_THAT(as_text(hostile()), AllOf(is_clean, HasSubstr(R"(]]>\x1b[2J\xc2\x9b\xff\xef\xbf\xbf é)")));
  for (const auto write : {as_junit, as_html}) {
    EXPECT_THAT(write(hostile()), AllOf(is_clean, Not(HasSubstr("<script")), Not(HasSubstr("]]>")),
                                        HasSubstr(R"(&lt;script&gt;&amp;&quot;&#39;]]&gt;\x1b)")));
  }
  EXPECT_THAT(as_json(hostile()), is_clean);
  EXPECT_EQ(nlohmann::json::parse(as_json(hostile()))["launches"][0]["kernel"],
            "<script>&\"']]>\x1b[2J\xc2\x9b\xef\xbf\xbd\xef\xbf\xbf é");
}

TEST(Json, HasTheDocumentedFields) {
  EXPECT_EQ(nlohmann::json::parse(as_json(outcome_of({kDifferent}))), nlohmann::json::parse(R"({
    "passed": false, "errors": [], "recorded_on": ["H100"], "replayed_on": "simulator", "cut_short": false,
    "tolerance": {"ulps": 0, "abs": 0, "rel": 0},
    "launches": [{
      "number": 1, "device": 0, "kernel": "scale", "grid": [4, 1, 1], "block": [256, 1, 1],
      "verdict": "different", "order": null, "reason": null, "race": null,
      "differences": [{
        "place": "argument 2", "argument": 2, "type": "float64", "type_guessed": false,
        "elements": 1000, "count": 3, "max_ulps": 4,
        "first": {"index": 270, "ulps": 1,
                  "recorded": {"value": "1", "bits": "0x3ff0000000000000"},
                  "replayed": {"value": "1.0000000000000002", "bits": "0x3ff0000000000001"}}}]}]})"));
}

TEST(Junit, HasACaseForEachLaunch) {
  EXPECT_THAT(as_junit(one_of_each()),
              AllOf(HasSubstr(R"(tests="5" failures="2" errors="0" skipped="1")"),
                    HasSubstr(R"(<testcase classname="scale" name="launch 1"/>)"), HasSubstr("element 270"),
                    HasSubstr(R"(<failure type="not-replayed" message="not replayed: it uses the device heap")")));
}

TEST(Html, MapsTheDifferencesAndNeedsNothingElse) {
  EXPECT_THAT(as_html(one_of_each()), AllOf(HasSubstr(R"(viewBox="0 0 4 100")"), HasSubstr(R"(d="M1 100v-30H2V100z")"),
                                            HasSubstr("it uses the device heap"),
                                            Not(testing::ContainsRegex("<script|<link|src=|href=|url\\("))));
}

}  // namespace
}  // namespace twinwarp::cli::formats
