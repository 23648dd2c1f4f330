#include <gmock/gmock.h>

#include <csignal>
#include <fstream>

#include "tests/support/process.h"
#include "twinwarp/twinwarp.h"

namespace twinwarp::test::findings_tests {
namespace {

constexpr const char* kFaultySource = TWINWARP_SOURCE_DIR "/tests/core/findings/faulty.cu";

using Json = nlohmann::json;
using testing::HasSubstr;
using testing::Not;

// The script has the command as $tw, the program as $faulty and its source as $source.
Outcome shell(const std::string& script) {
  return run_process({"tw=" + twinwarp_command(), "faulty=" + test_program("faulty"),
                      std::string("source=") + kFaultySource, "sh", "-c", script});
}

Outcome check(const std::string& actions) {
  return shell(R"(exec "$tw" run --check --report report.json -- "$faulty" )" + actions);
}

int line_of(const std::string& comment) {
  std::ifstream source(kFaultySource);
  std::string line;
  for (int number = 1; std::getline(source, line); ++number) {
    if (line.ends_with("// " + comment)) return number;
  }
  throw std::runtime_error("no line ends with " + comment);
}

Json only_finding(const Outcome& outcome, const std::string& kind) {
  EXPECT_EQ(outcome.report.at("findings").size(), 1) << outcome.err;
  EXPECT_EQ(outcome.report.at("findings").at(0).at("kind"), kind) << outcome.err;
  return outcome.report.at("findings").at(0);
}

std::vector<int> lines_of(const Json& finding) {
  std::vector<int> lines;
  for (const Json& location : finding.at("locations")) lines.push_back(location.at("line"));
  return lines;
}

bool appears_once(const std::string& text, const std::string& words) {
  return text.find(words) != std::string::npos && text.find(words) == text.rfind(words);
}

// One thread writes past the end of four numbers. The lines end as on Windows, and one has odd bytes.
const std::string write_kernel =
    R"(printf '__global__ void put(int* x) {\r\n x[threadIdx.x] = 1; // \033\377\r\n}\r\n' >'é #1.cu'; )";
const std::string launch_kernel = R"("$tw" launch k.twb put --grid 1 --block 5 out:x.npy:int32:4 )";

TEST(Reports, AFindingNamesTheUsersLineAndItsCallers) {
  const Outcome outcome = check("overrun");
  EXPECT_EQ(outcome.status, 1);
  const Json finding = only_finding(outcome, "out-of-bounds");
  const Json& place = finding.at("locations").at(0);
  EXPECT_EQ(place.at("file"), kFaultySource);
  EXPECT_EQ(place.at("line"), line_of("counts"));
  EXPECT_EQ(place.at("text"), "atomicAdd(counter, 1);  // counts");
  EXPECT_EQ(place.at("callers").at(0).at("line"), line_of("calls count"));
  EXPECT_FALSE(place.at("inside").empty());
  EXPECT_EQ(place.at("kernel"), "overrun(int*)");
  EXPECT_EQ(place.at("thread"), Json({4, 0, 0}));
  EXPECT_THAT(lines_of(finding), testing::IsSupersetOf({line_of("allocates"), line_of("launches")}));
}

TEST(Reports, RepeatsFoldAcrossLaunchesAndProcesses) {
  const Outcome outcome =
      shell(R"("$tw" run --check --report report.json -- sh -c '"$faulty" overrun & "$faulty" overrun; wait')");
  EXPECT_EQ(only_finding(outcome, "out-of-bounds").at("count"), 4);
  EXPECT_PRED2(appears_once, outcome.err, "twinwarp: out-of-bounds");
  EXPECT_THAT(outcome.err, testing::EndsWith("twinwarp: 1 finding, seen 4 times: 1 out-of-bounds; 4 launches\n"));
}

TEST(Reports, AFindingEndsWithItsFix) {
  const Outcome outcome = check("overrun");
  const std::string fix = only_finding(outcome, "out-of-bounds").at("fix");
  EXPECT_THAT(fix, HasSubstr("index"));
  EXPECT_THAT(outcome.err, HasSubstr("\n  fix: " + fix + "\ntwinwarp: 1 finding"));
}

TEST(Reports, TheProgramsOwnFailureComesFirst) {
  EXPECT_EQ(check("overrun 7").status, 7);
  const Outcome outcome = check("overrun abort");
  EXPECT_EQ(outcome.status, -SIGABRT);
  only_finding(outcome, "out-of-bounds");
}

TEST(Reports, TheVariableChecksAndFailsWithNoReport) {
  EXPECT_EQ(shell(R"(TWINWARP_CHECK=strict "$tw" run -- "$faulty" overrun)").status, 1);
}

TEST(Reports, WrongSettingsAreRefused) {
  EXPECT_EQ(shell(R"("$tw" run --check --backend cuda -- true)").status, 2);
  EXPECT_EQ(shell(R"("$tw" run --shake 1 --backend cuda -- true)").status, 2);
  EXPECT_EQ(shell(R"("$tw" run --shake often -- true)").status, 2);
  EXPECT_EQ(shell(R"("$tw" run --check --report a --sarif a -- true)").status, 2);
  EXPECT_THAT(shell(R"(TWINWARP_CHECK=maybe "$tw" run -- true)").err,
              HasSubstr("TWINWARP_CHECK has the unknown value"));
  EXPECT_EQ(shell(R"(TWINWARP_ENABLE_CUDASIM=0 "$tw" run --check -- true)").status, 0);
  EXPECT_THROW(Device::open({.backend = Backend::kCuda, .check = CheckMode::kOn}), Error);
}

TEST(Reports, LeaksFoldByTheirStack) {
  const Json leak = only_finding(check("leak"), "leak");
  EXPECT_EQ(leak.at("count"), 3);
  EXPECT_EQ(leak.at("bytes"), 300);
  EXPECT_THAT(lines_of(leak), testing::ElementsAre(line_of("allocates")));
}

TEST(Reports, WhatIsFreedLateOrRefusedIsNoFinding) {
  for (const char* actions : {"free_late", "leak reset", "fork", "refused"}) {
    const Outcome outcome = check(actions);
    EXPECT_EQ(outcome.status, 0) << actions;
    EXPECT_THAT(outcome.err, testing::MatchesRegex("twinwarp: no (findings|kernel ran)[^\n]*\n")) << actions;
  }
}

TEST(Reports, ADoubleFreeIsFoundAndStillRefused) {
  const Outcome outcome = check("double_free");
  EXPECT_EQ(outcome.out, "1\n");  // cudaErrorInvalidValue
  EXPECT_THAT(lines_of(only_finding(outcome, "double-free")),
              testing::ElementsAre(line_of("frees again"), line_of("frees"), line_of("allocates")));
  only_finding(check("double_free_queued"), "double-free");
}

TEST(Reports, APoolHidesNothing) {
  only_finding(check("pool_overrun"), "out-of-bounds");
  EXPECT_THAT(lines_of(only_finding(check("pool_stale"), "use-after-free")),
              testing::Contains(line_of("frees in order")));
}

TEST(Reports, ARuleSuppressesByFileLineOrKernel) {
  const auto with_rule = [](const std::string& rule) {
    return shell(R"(printf '\357\273\277# known\r\n\r\n%s  # why\r\n' ')" + rule +
                 R"(' >rules; "$tw" run --check --suppress rules --report report.json -- env -C / "$faulty" overrun)");
  };
  for (const std::string& rule : Words{"out-of-bounds faulty.cu:" + std::to_string(line_of("counts")),
                                       "* findings/*.cu", "out-of-bounds overrun"}) {
    const Outcome outcome = with_rule(rule);
    EXPECT_EQ(outcome.status, 0) << rule;
    EXPECT_EQ(outcome.err, "twinwarp: no findings (2 suppressed); 2 launches\n") << rule;
  }
  for (const char* rule : {"race faulty.cu", "out-of-bounds faulty.cu:1", "out-of-bounds aulty.cu"}) {
    only_finding(with_rule(rule), "out-of-bounds");
  }
  EXPECT_THAT(with_rule("raec faulty.cu").err, HasSubstr("rules:3: 'raec' is not a kind of finding"));
  EXPECT_THAT(with_rule("race").err, HasSubstr("rules:3: 'race' has no pattern"));
}

TEST(Reports, SarifHasRelativeUrisAndRelatedPlaces) {
  const Outcome outcome =
      shell(R"(cd "${source%/*/*}"; "$tw" run --check --sarif "$OLDPWD/report.json" -- "$faulty" double_free)");
  EXPECT_EQ(outcome.report.at("version"), "2.1.0");
  const Json result = outcome.report.at("runs").at(0).at("results").at(0);
  EXPECT_EQ(result.at("ruleId"), "double-free");
  const Json& place = result.at("locations").at(0).at("physicalLocation");
  EXPECT_EQ(place.at("artifactLocation").at("uri"), "findings/faulty.cu");
  EXPECT_EQ(place.at("region").at("startLine"), line_of("frees again"));
  EXPECT_THAT(result.at("relatedLocations").dump(), HasSubstr("// allocates"));
  EXPECT_THAT(result.at("message").at("text").get<std::string>(), HasSubstr("one owner"));
}

TEST(Reports, SarifHasAFileAndALineWithNoLineInfo) {
  const auto place_of = [](const std::string& script) {
    const Outcome outcome = shell(script);
    SCOPED_TRACE(outcome.err);
    const Json place = outcome.report.at("runs").at(0).at("results").at(0).at("locations").at(0).at("physicalLocation");
    return std::pair<std::string, int>(place.at("artifactLocation").at("uri"), place.at("region").at("startLine"));
  };
  const std::string run = R"("$tw" run --backend sim --sarif report.json )";
  EXPECT_THAT(place_of(R"(strip -o bare "$faulty" && )" + run + "--check -- ./bare leak"), testing::Pair("bare", 1));
  EXPECT_THAT(place_of(R"(cp "$faulty" app && )" + run + "-- ./app wild"), testing::Pair("app", 1));
  const std::string ptx = R"(printf '.version 8.0\n.target sm_75\n.address_size 64\n.entry put(.param .u64 x) {\n)"
                          R"(.reg .u64 a;\nld.param.u64 a, [x];\nst.global.u32 [a+16], 1;\n}\n' >put.ptx; )";
  EXPECT_THAT(place_of(ptx + R"("$tw" build put.ptx -o k.twb && )" + launch_kernel + "--check --sarif report.json"),
              testing::Pair("put.ptx", 7));
}

TEST(Reports, LaunchCopesWithOddNamesAndBytes) {
  const Outcome outcome = shell(write_kernel + R"("$tw" build --lineinfo 'é #1.cu' -o k.twb && )" + launch_kernel +
                                "--check --sarif report.json");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("é #1.cu:2\n    | x[threadIdx.x] = 1; //"));
  EXPECT_THAT(outcome.err, Not(testing::ContainsRegex("[\r\033]")));
  EXPECT_THAT(outcome.report.dump(), HasSubstr(R"("uri":"%C3%A9%20%231.cu")"));
}

TEST(Reports, AReplayWithNoLineInfoGivesPtxAndAdvice) {
  const Outcome outcome = shell(write_kernel + R"("$tw" build 'é #1.cu' -o k.twb && )" + launch_kernel +
                                R"(--backend sim --record k.twc && "$tw" replay k.twc --check --report report.json)");
  EXPECT_EQ(outcome.status, 1);
  const Json place = only_finding(outcome, "out-of-bounds").at("locations").at(0);
  EXPECT_EQ(place.at("in_ptx"), true);
  EXPECT_THAT(place.at("instruction").get<std::string>(), testing::StartsWith("st.global"));
  EXPECT_PRED2(appears_once, outcome.err, "nvcc -lineinfo");
}

TEST(Reports, ADeviceGivesEachFindingOnce) {
  const Device device = Device::open({.check = CheckMode::kOn});
  const Bundle bundle =
      build({{"put.cu", "__global__ void put(int* x) {\n x[threadIdx.x] = 1;\n}"}}, {.line_info = true});
  const Kernel put = device.load(bundle).kernel("put");
  const auto numbers = device.allocate<int>({4});
  for (const unsigned threads : {5, 5}) {
    put.launch({.grid = 1, .block = threads}, numbers);
    const std::vector<Finding> findings = device.take_findings();
    ASSERT_EQ(findings.size(), 1);
    EXPECT_EQ(findings[0].locations.at(0).line, 2);
    EXPECT_THAT(device.take_findings(), testing::IsEmpty());
  }
  EXPECT_THROW(Device::open({.backend = Backend::kSim, .check = CheckMode::kOff}).take_findings(), Error);
}

}  // namespace
}  // namespace twinwarp::test::findings_tests
