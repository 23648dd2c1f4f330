// `run --record`, `launch --record`, `replay` and `parity`, as a user types them.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/support/scratch_folder.h"
#include "tests/support/target.h"
#include "twinwarp/gtest.h"

namespace twinwarp::test::replay_tests {
namespace {

namespace fs = std::filesystem;
using internal::system::read_file;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Commands : public InScratchFolder {
 protected:
  Commands() {
    fs::copy(test::beside_program("programs/parity_steps"), "steps");
    setenv("TWINWARP_ENABLE_CUDASIM", "1", 1);
  }

  static int run(std::string_view words, std::string_view variables = "") {
    return shell(
        fmt::format("{} '{}' {} >stdout 2>stderr", variables, test::beside_program("../bin/twinwarp").string(), words));
  }
  static std::string output() { return read_file("stdout"); }
  static std::string errors() { return read_file("stderr"); }
  static nlohmann::json json(const char* path) { return nlohmann::json::parse(read_file(path)); }

  static std::vector<int> launches_recorded_with(const std::string& filter) {
    EXPECT_EQ(run("run --record a.twc " + filter + " -- ./steps count_multiprocessors"), 0) << errors();
    run("replay a.twc --format json");
    const nlohmann::json result = json("stdout");
    std::vector<int> numbers;
    for (const auto& launch : result.at("launches")) numbers.push_back(launch.at("number"));
    return numbers;
  }
};

TEST_F(Commands, ARecordedProgramKeepsItsOutputAndStatusAndReplaysWithoutIt) {
  ASSERT_EQ(run("run --record 'a é.twc' -- ./steps 3"), 3) << errors();
  EXPECT_EQ(output(), "last is 248\n");
  fs::remove("steps");
  EXPECT_EQ(run("replay 'a é.twc' --strict --report r.json", "TWINWARP_SCHEDULE=thread"), 0);
  EXPECT_THAT(output(), HasSubstr("3 launches: 3 the same."));
  EXPECT_EQ(errors(), "");
  EXPECT_EQ(json("r.json")["launches"]["thread"], 3);
}

TEST_F(Commands, ChildrenInOtherFoldersAddToTheCapture) {
  ASSERT_EQ(run("run --record a.twc --report r.json -- sh -c './steps && mkdir d && cd d && ../steps'"), 0) << errors();
  EXPECT_EQ(run("replay a.twc"), 0) << errors();
  EXPECT_THAT(output(), HasSubstr("6 launches: 6 the same."));
}

TEST_F(Commands, FiltersChooseTheLaunches) {
  EXPECT_THAT(launches_recorded_with("--launches 2"), ElementsAre(2));
  EXPECT_THAT(launches_recorded_with("--launches 2-3"), ElementsAre(2, 3));
  EXPECT_THAT(launches_recorded_with("--launches 3-"), ElementsAre(3, 4));
  EXPECT_THAT(launches_recorded_with("--kernel none --kernel 'count*'"), ElementsAre(4));
  EXPECT_THAT(launches_recorded_with("--kernel twice --launches 3-"), ElementsAre(3));
  fs::remove("a.twc");
  EXPECT_THAT(launches_recorded_with("--kernel none"), ElementsAre());
  EXPECT_EQ(run("replay a.twc"), 1);
}

TEST_F(Commands, ARunWithNoLaunchSaysSoAndKeepsAnEarlierCapture) {
  EXPECT_EQ(run("run --record a.twc --kernel none -- ./steps"), 0);
  EXPECT_THAT(errors(), AllOf(HasSubstr("no launch was recorded"), HasSubstr("--kernel")));
  ASSERT_EQ(run("run --record a.twc -- ./steps"), 0);
  EXPECT_EQ(errors(), "");
  const std::string earlier = read_file("a.twc");
  EXPECT_EQ(run("run --record a.twc -- sh -c 'exit 7'"), 7);
  EXPECT_THAT(errors(), HasSubstr("still holds the earlier recording"));
  EXPECT_TRUE(read_file("a.twc") == earlier);

  ASSERT_EQ(run("run --record a.twc -- sh -c './steps && ./steps'"), 0);
  EXPECT_EQ(errors(), "");
  EXPECT_EQ(run("replay a.twc --strict"), 0) << errors();
  EXPECT_THAT(output(), HasSubstr("6 launches: 6 the same."));
}

TEST_F(Commands, AChildThatDiesWhileItWritesSpoilsNoOtherLaunch) {
  // Each piece is what such a child leaves: part of a frame's head, all of it, or part of the record too.
  for (const int bytes : {3, 8, 20}) {
    fs::remove("a.twc");
    write("torn.sh", fmt::format("./steps; head -c {} a.twc >piece; cat piece >>a.twc; ./steps", bytes));
    ASSERT_EQ(run("run --record a.twc -- sh torn.sh"), 0) << errors();
    EXPECT_EQ(run("replay a.twc --strict"), 0) << errors();
    EXPECT_THAT(output(), HasSubstr("6 launches: 6 the same.")) << bytes;
  }
}

TEST_F(Commands, ACaptureOfAKilledProgramHasItsLaunchesAndFails) {
  for (const std::string command : {"./steps die", "sh -c './steps die || exit 1'"}) {
    fs::remove("a.twc");
    EXPECT_NE(run("run --record a.twc -- " + command), 0);
    EXPECT_EQ(run("replay a.twc"), 1) << command;
    EXPECT_THAT(output(), AllOf(HasSubstr("cut short"), HasSubstr("3 the same")));
  }
}

TEST_F(Commands, AKilledRecordingLeavesAnEarlierCaptureAndOneThatOnlyFailsIsWhole) {
  EXPECT_EQ(run("run --record a.twc -- ./steps greet 130"), 130);
  EXPECT_NE(run("run --record a.twc -- ./steps die"), 0);
  EXPECT_THAT(errors(), HasSubstr("a.twc.partial"));
  EXPECT_EQ(run("replay a.twc"), 0);
  EXPECT_THAT(output(), HasSubstr("4 the same"));
  EXPECT_EQ(run("replay a.twc.partial"), 1);
  EXPECT_THAT(output(), HasSubstr("3 the same"));
}

TEST_F(Commands, WhatAProgramPrintsToAClosedStreamStaysOutOfTheCapture) {
  EXPECT_EQ(run("run --record a.twc -- sh -c './steps greet greet >&-'"), 0) << errors();
  EXPECT_EQ(run("replay a.twc"), 0) << errors();
}

TEST_F(Commands, ALaunchThatTheReplayRefusesFails) {
  ASSERT_EQ(run("run --record a.twc -- ./steps much_shared_memory"), 0) << errors();
  EXPECT_EQ(run("replay a.twc", "TWINWARP_SIM_MODEL=a100"), 1);
  EXPECT_THAT(output(), HasSubstr("3 the same, 1 not replayed"));
  EXPECT_EQ(run("replay a.twc --allow-refusals", "TWINWARP_SIM_MODEL=a100"), 0);
}

TEST_F(Commands, ARecordingThatFailsLeavesTheResultsAndAnEarlierCapture) {
  ASSERT_EQ(run("run -- ./steps scramble"), 0) << errors();
  const std::string results = output();
  const auto record_with_no_room = [&] {
    EXPECT_EQ(run("run --record a.twc -- ./steps scramble", "ulimit -f 256; TWINWARP_CACHE_DIR=/dev/null/none"), 1);
    EXPECT_EQ(output(), results);
    EXPECT_THAT(errors(), AllOf(HasSubstr("the recording stops at launch"), HasSubstr("ulimit -f")));
  };
  record_with_no_room();
  EXPECT_EQ(run("replay a.twc"), 1);
  EXPECT_THAT(output(), HasSubstr("cut short"));

  ASSERT_EQ(run("run --record a.twc -- ./steps"), 0) << errors();
  const std::string earlier = read_file("a.twc");
  record_with_no_room();
  EXPECT_TRUE(read_file("a.twc") == earlier);
  EXPECT_FALSE(fs::exists("a.twc.partial"));
}

TEST_F(Commands, ACaptureIsPrivateAndHasOneRecorderAtATime) {
  const std::string second = test::beside_program("../bin/twinwarp").string();
  write("both.sh",
        fmt::format("./steps; '{}' run --record link.twc -- ./steps greet; echo second: $?; ./steps", second));
  fs::create_symlink("a.twc", "link.twc");
  for (int round = 0; round < 2; ++round) {  // With no earlier capture, and with one that others can read.
    ASSERT_EQ(run("run --record a.twc -- sh both.sh", "umask 0;"), 0) << errors();
    EXPECT_THAT(output(), HasSubstr("second: 1"));
    EXPECT_THAT(errors(), HasSubstr("another recording is writing 'link.twc'"));
    EXPECT_EQ(fs::status("a.twc").permissions(), fs::perms::owner_read | fs::perms::owner_write);
    EXPECT_EQ(run("replay a.twc"), 0) << errors();
    EXPECT_THAT(output(), HasSubstr("6 launches: 6 the same."));
    fs::permissions("a.twc", fs::perms::others_read, fs::perm_options::add);
  }
}

TEST_F(Commands, OnlyACaptureOrAnEmptyFileIsRecordedOver) {
  write("notes", "old");
  EXPECT_EQ(run("run --record notes -- ./steps"), 1);
  EXPECT_THAT(errors(), HasSubstr("'notes' is not a capture"));
  EXPECT_EQ(read_file("notes"), "old");
  ASSERT_EQ(shell("mkfifo pipe"), 0);
  EXPECT_EQ(run("run --record pipe -- ./steps", "timeout 60"), 1);
  EXPECT_THAT(errors(), HasSubstr("not a regular file"));
  EXPECT_EQ(run("run --record /dev/stdout -- ./steps"), 1);
  EXPECT_EQ(output(), "");
  write("empty", "");
  EXPECT_EQ(run("run --record empty -- ./steps"), 0) << errors();
}

TEST_F(Commands, LaunchRecordsItsKernel) {
  write("store.ptx", kStorePtx);
  ASSERT_EQ(run("build store.ptx -o k.twb"), 0) << errors();
  const std::string launch = "launch k.twb store --grid 1 --block 1 out:y.npy:float32:1 2.5 --record ";
  EXPECT_EQ(run(launch + "k.twb"), 2);
  for (int round = 0; round < 2; ++round) ASSERT_EQ(run(launch + "a.twc"), 0) << errors();
  EXPECT_EQ(run("launch k.twb store --grid 1 --block 2000 out:y.npy:float32:1 2.5 --record a.twc"), 1);
  EXPECT_EQ(run("replay a.twc"), 0) << errors();
  EXPECT_THAT(output(), HasSubstr("1 launch: 1 the same."));
}

// An A100 has 108 multiprocessors, and an H100 has 132.
TEST_F(Commands, ADifferenceIsNamedAndAToleranceExcusesIt) {
  ASSERT_EQ(run("run --record a.twc -- ./steps count_multiprocessors", "TWINWARP_SIM_MODEL=a100"), 0) << errors();
  EXPECT_EQ(run("replay a.twc"), 1) << errors();
  EXPECT_THAT(output(), AllOf(HasSubstr("launch 4, of kernel 'count_multiprocessors"), HasSubstr("argument 1"),
                              HasSubstr("element 5"), HasSubstr("24 ULPs apart")));
  for (const std::string tolerance : {"--ulps 23", "--abs 2e-6", "--rel 2e-6"}) {
    EXPECT_EQ(run("replay a.twc " + tolerance), 1) << tolerance;
  }
  for (const std::string tolerance : {"--ulps 24", "--abs 3e-6", "--rel 3e-6"}) {
    EXPECT_EQ(run("replay a.twc " + tolerance), 0) << tolerance;
    EXPECT_THAT(output(), HasSubstr("3 the same, 1 within tolerance"));
  }
}

TEST_F(Commands, TheFormatFollowsTheEndingUnlessGiven) {
  ASSERT_EQ(run("run --record a.twc -- ./steps"), 0) << errors();
  const std::pair<std::string, const char*> files[] = {
      {"r.json", "{"}, {"r.xml", "<?xml"}, {"r.HTML", "<!DOCTYPE html>"}, {"r.log", "Recorded on"}};
  for (const auto& [file, start] : files) {
    EXPECT_EQ(run("replay a.twc -o " + file), 0) << errors();
    EXPECT_THAT(read_file(file), StartsWith(start));
    EXPECT_THAT(output(), HasSubstr("3 the same"));
  }
  EXPECT_EQ(run("replay a.twc -o r.xml --format json"), 0);
  EXPECT_EQ(json("r.xml")["passed"], true);
  EXPECT_EQ(run("replay a.twc -o /dev/stdout --format json"), 0);
  EXPECT_EQ(json("stdout")["passed"], true);
}

TEST_F(Commands, WhatAKernelPrintsStaysOutOfTheResult) {
  ASSERT_EQ(run("run --record a.twc -- ./steps greet"), 0) << errors();
  EXPECT_EQ(run("replay a.twc --format json"), 0);
  EXPECT_EQ(json("stdout")["launches"].size(), 4);
  EXPECT_EQ(errors(), "hello\n");
}

TEST_F(Commands, AFileThatIsNoCaptureLeavesTheOldOutput) {
  write("r.json", "old");
  EXPECT_EQ(run("replay steps -o r.json"), 1);
  EXPECT_THAT(errors(), HasSubstr("capture"));
  EXPECT_EQ(read_file("r.json"), "old");
}

TEST_F(Commands, AWrongCallChangesNoFile) {
  write("a.twc", "old");
  for (const char* words : {"run --kernel twice -- ./steps",
                            "run --launches 1 -- ./steps",
                            "run --record steps -- ./steps",
                            "run --record a.twc --launches 0 -- ./steps",
                            "run --record a.twc --launches 3-2 -- ./steps",
                            "run --record a.twc --launches=-2 -- ./steps",
                            "run --record a.twc --launches 1-x -- ./steps",
                            "run --record a.twc --report a.twc -- ./steps",
                            "replay",
                            "replay a.twc -o ./a.twc",
                            "replay a.twc --report a.twc",
                            "replay a.twc --format pdf",
                            "replay a.twc --ulps 0.5",
                            "replay a.twc --abs -1",
                            "replay a.twc --rel nan",
                            "replay a.twc --backend tpu",
                            "parity",
                            "parity --record a.twc -o a.twc -- ./steps",
                            "run --record a.twc -- sh a.twc",
                            "run --report a.twc -- sh ./a.twc",
                            "run --sarif a.twc -- ./steps --input=a.twc",
                            "parity -o a.twc -- sh a.twc"}) {
    EXPECT_EQ(run(words), 2) << words << ": " << errors();
    EXPECT_EQ(output(), "") << words;
  }
  EXPECT_EQ(read_file("a.twc"), "old");
}

TEST_F(Commands, APathThatCannotBeWrittenStopsTheRunBeforeItStarts) {
  EXPECT_EQ(run("run --record missing/a.twc -- ./steps"), 1);
  EXPECT_THAT(errors(), HasSubstr("missing/a.twc"));
  EXPECT_EQ(output(), "");
}

TEST_F(Commands, ParityWithNoGpuNamesTheTwoSteps) {
  EXPECT_EQ(run("parity --record a.twc -- ./steps", "CUDA_VISIBLE_DEVICES="), 1);
  EXPECT_THAT(errors(), AllOf(HasSubstr("run --record"), HasSubstr("twinwarp replay")));
  EXPECT_FALSE(fs::exists("a.twc"));
}

TEST_F(Commands, ParityKeepsTheProgramsOutputOutOfItsReportAndLeavesNoFile) {
  TWINWARP_SKIP_WITHOUT_GPU();
  fs::create_directory("tmp");
  ASSERT_EQ(run("parity --format json -- ./steps", "TMPDIR=tmp"), 0) << errors();
  EXPECT_EQ(json("stdout")["launches"].size(), 3);
  EXPECT_EQ(errors(), "last is 248\n");
  EXPECT_TRUE(fs::is_empty("tmp"));
}

TEST_F(Commands, ParityNeverJudgesAnEarlierCapture) {
  TWINWARP_SKIP_WITHOUT_GPU();
  ASSERT_EQ(run("run --record a.twc -- ./steps"), 0) << errors();
  EXPECT_EQ(run("parity --record a.twc --kernel none -- ./steps"), 1);
  EXPECT_EQ(run("replay a.twc"), 0) << errors();
}

TEST_F(Commands, ParityFailsWithItsProgramAndCanKeepTheCapture) {
  TWINWARP_SKIP_WITHOUT_GPU();
  EXPECT_EQ(run("parity --record a.twc --launches 2- -- ./steps 3"), 1) << errors();
  EXPECT_THAT(output(), AllOf(StartsWith("last is 248\n"), HasSubstr("2 the same"), HasSubstr("status 3")));
  EXPECT_EQ(run("replay a.twc"), 0) << errors();
}

}  // namespace
}  // namespace twinwarp::test::replay_tests
