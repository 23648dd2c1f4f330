// NCCL with several ranks. tests/cases/vendor has a GPU's results for one.
#include <gmock/gmock.h>

#include "tests/support/process.h"

namespace twinwarp::test::nccl_tests {
namespace {

using testing::HasSubstr;

// A hang ends in a failure.
Outcome run(const std::string& program, const Words& scene, const Words& options = {}) {
  Words words = {"--unset=CUDA_VISIBLE_DEVICES",
                 "TWINWARP_SIM_DEVICES=8",
                 "TWINWARP_THREADS=2",
                 "timeout",
                 "50",
                 twinwarp_command(),
                 "run",
                 "--backend",
                 "sim",
                 "--report",
                 "report.json"};
  for (const Words& more : {options, {"--", test_program(program)}, scene})
    words.insert(words.end(), more.begin(), more.end());
  return run_process(words);
}

void expect_results(const Words& scene, const Words& options = {"--check"}) {
  const Outcome outcome = run("nccl_results", scene, options);
  EXPECT_EQ(outcome.status, 0) << scene[0] << '\n' << outcome.err;
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("warning")));
}

// A scene names the line of any expectation that fails. The run fails too if a device has faulted.
void expect_failure(const Words& scene, const std::string& cause, bool faults) {
  const Outcome outcome = run("nccl_failures", scene);
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr(cause), testing::Not(HasSubstr(" gave "))));
  EXPECT_NE(outcome.status, 124);
  EXPECT_EQ(outcome.report["findings"].empty(), !faults) << outcome.err;
  if (!faults) {
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }
}

TEST(Nccl, EightProcessesFinishAnAllReduce) {
  const Outcome outcome = run("nccl_results", {"all_reduce", "processes", "8"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.report["host_tasks"]["ncclAllReduce"], 8);
}

TEST(Nccl, EveryCollectiveMovesItsParts) {
  for (const char* ranks : {"threads", "processes"}) {
    for (const char* scene : {"collectives", "in_place"}) expect_results({scene, ranks, "4"});
  }
}

TEST(Nccl, BuffersThatMayNotOverlapGiveNoUsableResult) {
  expect_failure({"all_to_all_in_place", "threads", "2"}, "overlap", /*faults=*/false);
}

TEST(Nccl, AGraphThatOutlivesItsCommunicatorFailsTheRun) {
  const Outcome outcome = run("nccl_failures", {"keep_graph", "threads", "2"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.report["refusals"].dump(), HasSubstr("ncclCommDestroy blocks"));
}

TEST(Nccl, ATimeoutEndsAWaitForARankThatNeverCalls) {
  const Outcome outcome = run("nccl_failures", {"unmatched"}, {"--timeout", "0.2"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("ncclRecv had not finished"), testing::Not(HasSubstr(" gave "))));
}

TEST(Nccl, ReducesInEveryType) { expect_results({"reductions", "threads", "3"}); }
TEST(Nccl, NeedsNoSpaceInDevShm) { expect_results({"large", "processes", "2"}, {}); }
TEST(Nccl, SplitsByColorAndKey) { expect_results({"split", "processes", "5"}); }
TEST(Nccl, ANonBlockingCommunicatorIsPolled) { expect_results({"non_blocking", "processes", "3"}); }
TEST(Nccl, OneThreadDrivesSeveralRanksInGroups) { expect_results({"one_thread"}); }

TEST(Nccl, OperationsRunInTheOrderOfTheirCalls) {
  expect_results({"order_of_calls", "threads", "3"});
  expect_results({"order_of_calls", "processes", "2"}, {"--shake=1"});
}

TEST(Nccl, RanksMeetAcrossSeparateRuns) {
  const std::string script = R"(set -o pipefail
    rank() { CUDA_VISIBLE_DEVICES=$3 timeout 50 "$1" run --backend sim -- "$2" launched $3; }
    rank "$@" 0 | rank "$@" 1)";
  const Outcome outcome = run_process(
      {"TWINWARP_SIM_DEVICES=2", "bash", "-c", script, "bash", twinwarp_command(), test_program("nccl_results")});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST(Nccl, ARankThatEndsGivesTheOthersAnErrorThatTheyCanRecoverFrom) {
  expect_failure({"recover", "processes", "4", "kill"}, "rank 3 has died", false);
  expect_failure({"recover", "processes", "3", "kill_with_child"}, "rank 2 has died", false);
  expect_failure({"recover", "processes", "3", "exit"}, "rank 2 has exited", false);
  expect_failure({"recover", "threads", "3", "abort"}, "rank 2 has failed or aborted", false);
  expect_failure({"recover", "threads", "3", "destroy"}, "rank 2 has destroyed its communicator", false);
}

TEST(Nccl, AStreamThatWaitsForADeadRankFails) {
  expect_failure({"only_wait", "processes", "3", "kill"}, "ncclAllReduce of 4 ncclInt32 by ncclSum cannot finish",
                 true);
}

TEST(Nccl, ARankThatEndsDuringInitialisationFailsTheOthers) {
  for (const char* how : {"kill", "abort"})
    expect_failure({"end_during_init", "processes", "4", how}, "rank 3 ended or aborted", false);
}

TEST(Nccl, AbortEndsItsOwnPendingWork) { expect_failure({"abort_own_work", "processes", "2"}, "", false); }

TEST(Nccl, PendingWorkDoesNotHoldUpAnExit) {
  EXPECT_EQ(run("nccl_failures", {"exit_while_waiting"}, {"--check"}).status, 7);
}

TEST(Nccl, MismatchedCallsAreNamed) {
  expect_failure({"other_count", "processes", "3"}, "ncclAllReduce of 3 ncclInt32 by ncclSum", true);
  expect_failure({"other_type", "threads", "2"}, "ncclRecv of 4 ncclFloat32 with peer 0", true);
}

TEST(Nccl, DeadlocksAreNamed) {
  expect_failure({"ungrouped_ring", "threads", "2"}, "rank 1 waits for rank 0, in ncclSend", true);
  expect_failure({"ungrouped_ring", "processes", "3"}, "rank 2 waits for rank 0, in ncclSend", true);
  expect_failure({"ungrouped_thread"}, "one thread called a collective for several ranks", false);
}

TEST(Nccl, AFaultOnOneRankStopsTheOthers) {
  expect_failure({"host_pointer", "processes", "2"}, "rank 1 has failed", true);
}
TEST(Nccl, TwoRanksCannotShareADevice) { expect_failure({"one_device", "processes", "2"}, "Duplicate GPU", false); }

}  // namespace
}  // namespace twinwarp::test::nccl_tests
