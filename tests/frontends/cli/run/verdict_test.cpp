// The exit status of `twinwarp run`, and what it says at the end.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/process.h"

namespace twinwarp::test::run_tests {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// `$SCENES` is the program, and `$TWINWARP` the command.
Outcome in_shell(const std::string& line) {
  return run_process({"TWINWARP_ENABLE_CUDASIM=1", "SCENES=" + test_program("verdict_scenes"),
                      "TWINWARP=" + twinwarp_command(), "sh", "-c", line});
}

// As a test runner does, it hides what the tests print.
Outcome run(const std::string& options, const std::string& tests) {
  return in_shell("\"$TWINWARP\" run " + options + " -- sh -c 'exec > /dev/null 2>&1; " + tests + "'");
}

TEST(Verdict, ARefusalThatTheProgramIgnoresFailsTheRunAndIsRepeated) {
  const std::pair<std::string, testing::Matcher<std::string>> cases[] = {
      {"\"$SCENES\" instruction",
       AllOf(HasSubstr("`txq.num_samples"), HasSubstr("scenes.cu:16"), HasSubstr("on a GPU"))},
      {"\"$SCENES\" call", HasSubstr("cudaImportExternalMemory is not supported")},
      {"TWINWARP_SCHEDULE=fast \"$SCENES\" good", HasSubstr("TWINWARP_SCHEDULE")}};
  for (const auto& [tests, cause] : cases) {
    const Outcome outcome = run("", tests);
    EXPECT_EQ(outcome.status, 1) << tests;
    EXPECT_THAT(outcome.err,
                AllOf(cause, HasSubstr("verdict_scenes"), EndsWith("no kernel ran (0 launches); 1 refusal\n")));
  }
}

TEST(Verdict, AllowedRefusalsAreCountedAcrossProcesses) {
  const Outcome outcome = run("--allow-refusals --report report.json", R"("$SCENES" call; "$SCENES" call)");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("refused 2 times"));
  ASSERT_EQ(outcome.report.at("refusals").size(), 1);
  EXPECT_EQ(outcome.report["refusals"][0]["count"], 2);
  EXPECT_THAT(outcome.report["refusals"][0]["message"].get<std::string>(), StartsWith("cudaImportExternalMemory"));
}

TEST(Verdict, AProbeIsListedAndFailsNothing) {
  const Outcome outcome = run("--report report.json", R"("$SCENES" probe)");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("cuMulticastGetGranularity"));
  EXPECT_EQ(outcome.report.at("probes").size(), 1);
  EXPECT_EQ(outcome.report.at("refusals").size(), 0);
}

TEST(Verdict, WhatAGpuRefusesTooFailsNothing) {
  const Outcome outcome = in_shell(R"("$TWINWARP" run -- "$SCENES" wrong_everywhere)");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "218218");
}

TEST(Verdict, ADeadlockThatTheProgramIgnoresFailsTheRun) {
  const Outcome outcome = run("", R"("$SCENES" deadlock)");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("deadlock"), HasSubstr("await")));
}

TEST(Verdict, LaunchesAreCountedAndCanBeRequired) {
  const std::string twice = R"("$SCENES" good; "$TWINWARP" run -- "$SCENES" good)";
  EXPECT_EQ(run("", twice).err, "");
  EXPECT_EQ(run("--check", twice).err, "twinwarp: no findings; 2 launches\n");
  EXPECT_EQ(run("--check", "true").err, "twinwarp: no kernel ran (0 launches)\n");
  EXPECT_EQ(run("--min-launches 2", twice).status, 0);
  EXPECT_EQ(run("--min-launches 3", twice).status, 1);
  EXPECT_EQ(run("--min-launches 1", "exit 5").status, 5);
  EXPECT_EQ(run("--min-launches some", "true").status, 2);
}

TEST(Verdict, AnInnerRunHidesNothingFromTheOuter) {
  const Outcome found =
      run("--check --report report.json", R"("$SCENES" overflow; "$TWINWARP" run -- "$SCENES" overflow; true)");
  EXPECT_THAT(found.err, EndsWith("1 finding, seen 2 times: 1 out-of-bounds; 2 launches\n"));
  EXPECT_EQ(found.report.at("kernels").at(0).at("launches"), 2);
  const Outcome hidden = run("--check", R"("$TWINWARP" run -- "$SCENES" overflow; true)");
  EXPECT_EQ(hidden.status, 1);
  EXPECT_THAT(hidden.err, StartsWith("twinwarp: out-of-bounds"));
  EXPECT_EQ(run("", R"("$TWINWARP" run -- "$SCENES" call; true)").status, 1);
  EXPECT_EQ(run("--check", R"("$TWINWARP" run -- sh -c "\"\$SCENES\" overflow; kill -ABRT \$\$"; true)").status, 1);
}

TEST(Verdict, AnOptionWithNoValueIsAnError) {
  for (const std::string option : {"--report", "--sarif", "--record", "--coverage", "--baseline", "--suppress",
                                   "--shake", "--timeout", "--model"}) {
    for (const std::string rest : {" ''", " --check", ""}) {
      const Outcome outcome = run(option + rest, "true");
      EXPECT_EQ(outcome.status, 2) << option << rest;
      EXPECT_THAT(outcome.err, HasSubstr(option + " takes")) << option << rest;
    }
  }
}

TEST(Verdict, AFailureWithChecksOffSuggestsThem) {
  const Outcome outcome = run("", R"("$SCENES" wrong_result)");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("--check"));
  EXPECT_THAT(run("--check", R"("$SCENES" wrong_result)").err, Not(HasSubstr("--check")));
}

TEST(Verdict, AFreeOfPoolMemoryDoesNotWaitForItsUse) {
  EXPECT_THAT(run("--check", R"("$SCENES" free_in_use)").err, HasSubstr("1 use-after-free"));
}

constexpr const char* kWithoutDescriptors =
    R"sh(python3 -c "import subprocess, sys; subprocess.run(sys.argv[1:], close_fds=True)" )sh";

TEST(Verdict, NoSettingOfATestLosesItsFinding) {
  for (const std::string before :
       {"TMPDIR=/nowhere ", "LD_LIBRARY_PATH=/nowhere ", "ulimit -f 0; ", kWithoutDescriptors}) {
    const Outcome outcome = run("--check", before + R"("$SCENES" overflow)");
    EXPECT_EQ(outcome.status, 1) << before;
    EXPECT_THAT(outcome.err, EndsWith("1 finding: 1 out-of-bounds; 1 launch\n")) << before;
  }
}

TEST(Verdict, ASandboxLosesNoFindingOrElseFails) {
  const std::string sandbox = "unshare --map-root-user --pid --fork --mount-proc ";
  if (in_shell(sandbox + "true").status != 0) GTEST_SKIP() << "this machine allows no namespaces";
  EXPECT_THAT(run("--check", sandbox + R"("$SCENES" overflow)").err, HasSubstr("1 out-of-bounds"));
  const Outcome cut_off =
      in_shell(R"("$TWINWARP" run -- )" + sandbox + kWithoutDescriptors + R"(sh -c '"$SCENES" good; echo $?')");
  EXPECT_EQ(cut_off.out, "1\n");
  EXPECT_THAT(cut_off.err, HasSubstr("cannot reach its `twinwarp run`"));
}

TEST(Verdict, AFindingCountsWhenThereIsNoRoomForItsText) {
  const Outcome outcome =
      in_shell(R"((ulimit -f 1; "$TWINWARP" run --check -- "$SCENES" overflow; echo $?) 2>&1 | tail -2)");
  EXPECT_THAT(outcome.out, AllOf(StartsWith("twinwarp: 1 finding"), EndsWith("\n1\n")));
}

// The test's own folder has spaces in its name.
TEST(Verdict, APrefixWithASpaceIsPreloadedWhateverTheLibraryPath) {
  const Outcome outcome =
      in_shell(R"(built=$(dirname "$TWINWARP")/..; mkdir bin; cp "$TWINWARP" bin; cp -a "$built/lib" .
      bin/twinwarp run --min-launches 1 -- env LD_LIBRARY_PATH=/nowhere "$SCENES" good)");
  EXPECT_EQ(outcome.err, "twinwarp: 1 launch\n");
}

TEST(Verdict, NoLibraryIsLookedForInTheWorkingDirectory) {
  const Outcome outcome = in_shell(R"(LD_LIBRARY_PATH= LD_DEBUG=libs "$TWINWARP" run -- "$SCENES" good)");
  EXPECT_THAT(outcome.err, HasSubstr("trying file=/"));
  EXPECT_FALSE(outcome.err.find("trying file=lib") != std::string::npos);
}

TEST(Verdict, TheProgramGetsEachSignalOnceAndStopsWithTheCommand) {
  const std::string script = TWINWARP_SOURCE_DIR "/tests/frontends/cli/run/signals.py";
  const Outcome outcome = run_process({"python3", script, twinwarp_command(), "run", "--backend", "sim", "--"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST(Verdict, AnOutputIsAddedToAnOpenLog) {
  for (const std::string output : {"--report /dev/stdout", "--sarif /dev/stderr", "--report /dev/fd/3", "--report log",
                                   "--report /proc/$$/fd/1", "--report link"}) {
    for (const std::string redirection : {">", ">>"}) {
      const Outcome outcome = in_shell(fmt::format(R"(ln -s /dev/stdout link; {{ echo before; "$TWINWARP" run {} )"
                                                   "-- echo during; echo after; }} {} log 2>&1 3>&1; cat log",
                                                   output, redirection));
      EXPECT_THAT(outcome.out, AllOf(StartsWith("before\nduring\n"), EndsWith("\n}\nafter\n")))
          << output << redirection;
    }
  }
  EXPECT_THAT(in_shell(R"(echo before > log; "$TWINWARP" run --report /dev/fd/7 -- true 7>> log; cat log)").out,
              StartsWith("before\n{"));
  EXPECT_EQ(in_shell(R"(echo input > file; "$TWINWARP" run --report /dev/stdin -- true < file; echo $?; cat file)").out,
            "1\ninput\n");
}

}  // namespace
}  // namespace twinwarp::test::run_tests
