// Ranks that end early, and programs that would hang or corrupt their data on GPUs.
// nvcc: -lnccl
#include <csignal>
#include <utility>

#include "ranks.h"

bool is_last(const Rank& rank) { return rank.index == rank.count - 1; }

void start_all_reduce(const Rank& rank, int* values, size_t count = 4) {
  CHECK(ncclAllReduce(values, values, count, ncclInt, ncclSum, rank.comm, rank.stream));
}

// The fourth argument says how the last rank ends.
void end_last(Rank& rank) {
  const std::string how = arguments[4];
  if (how == "kill") raise(SIGKILL);
  if (how == "kill_with_child") {
    const pid_t launcher = getppid();
    if (fork() == 0) {
      while (kill(launcher, 0) == 0) usleep(10000);
      _exit(0);
    }
    raise(SIGKILL);
  }
  if (how == "exit") std::exit(0);
  CHECK((how == "abort" ? ncclCommAbort : ncclCommDestroy)(std::exchange(rank.comm, nullptr)));
}

// The others see the error, go on without it, and still have their devices.
void recover(Rank& rank) {
  expect_all_reduce(rank);
  if (is_last(rank)) return end_last(rank);
  const Buffer<int> values(std::vector(4, 0));
  start_all_reduce(rank, values);
  EXPECT(rank.state_after(ncclSuccess) == ncclRemoteError);
  EXPECT(ncclBcast(values, 4, ncclInt, 0, rank.comm, rank.stream) == ncclRemoteError);
  int excluded = --rank.count;
  ncclComm_t old = rank.comm;
  CHECK(ncclCommShrink(old, &excluded, 1, &rank.comm, nullptr, NCCL_SHRINK_ABORT));
  CHECK(ncclCommAbort(old));
  expect_all_reduce(rank);
}

void only_wait(Rank& rank) {
  if (is_last(rank)) return end_last(rank);
  const Buffer<int> values(std::vector(4, 0));
  start_all_reduce(rank, values);
  EXPECT(cudaStreamSynchronize(rank.stream) == cudaErrorLaunchFailure);
  EXPECT(rank.state() == ncclRemoteError);
}

// Rank 0 never comes, so the communicator is still incomplete when the last rank ends.
void end_during_init(Rank& rank) {
  if (rank.index == 0) return;
  if (!is_last(rank)) return EXPECT(ncclCommInitRank(&rank.comm, rank.count, rank.id, rank.index) == ncclRemoteError);
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  EXPECT(ncclCommInitRankConfig(&rank.comm, rank.count, rank.id, rank.index, &config) == ncclInProgress);
  end_last(rank);
}

// Rank 0 waits for a send that never comes.
void abort_own_work(Rank& rank) {
  ncclComm_t second;
  CHECK(ncclCommSplit(rank.comm, 0, 0, &second, nullptr));
  const Buffer<int> values(4);
  if (rank.index == 0) {
    CHECK(ncclRecv(values, 4, ncclInt, 1, second, rank.stream));
    EXPECT(cudaStreamQuery(rank.stream) == cudaErrorNotReady);
    CHECK(ncclCommAbort(std::exchange(second, nullptr)));
    CHECK(cudaStreamSynchronize(rank.stream));
  }
  expect_all_reduce(rank);
  CHECK(ncclCommDestroy(second));
}

void expect_failure(const Rank& rank) {
  EXPECT(cudaStreamSynchronize(rank.stream) != cudaSuccess);
  EXPECT(rank.state() != ncclSuccess);
}

void other_count(Rank& rank) {
  const Buffer<int> values(std::vector(4, 0));
  start_all_reduce(rank, values, is_last(rank) ? 3 : 4);
  expect_failure(rank);
}

void other_type(Rank& rank) {
  const Buffer<int> values(std::vector(4, 0));
  CHECK(rank.index == 0 ? ncclSend(values, 4, ncclInt, 1, rank.comm, rank.stream)
                        : ncclRecv(values, 4, ncclFloat, 0, rank.comm, rank.stream));
  expect_failure(rank);
}

void ungrouped_ring(Rank& rank) {
  const Buffer<int> values(std::vector(4, 0));
  CHECK(ncclSend(values, 4, ncclInt, (rank.index + 1) % rank.count, rank.comm, rank.stream));
  ncclRecv(values, 4, ncclInt, (rank.index + rank.count - 1) % rank.count, rank.comm, rank.stream);
  expect_failure(rank);
}

void host_pointer(Rank& rank) {
  const Buffer<int> values(std::vector(4, 0));
  int on_host[4] = {};
  start_all_reduce(rank, is_last(rank) ? on_host : values);
  if (is_last(rank)) return EXPECT(cudaStreamSynchronize(rank.stream) == cudaErrorIllegalAddress);
  EXPECT(rank.state_after(ncclSuccess) == ncclRemoteError);
  CHECK(ncclCommAbort(std::exchange(rank.comm, nullptr)));
}

void one_device(Rank& rank) {
  CHECK(cudaSetDevice(0));
  EXPECT(ncclCommInitRank(&rank.comm, rank.count, rank.id, rank.index) == ncclInvalidUsage);
}

void ungrouped_thread() {
  ncclComm_t comms[2];
  int* value;
  CHECK(ncclCommInitAll(comms, 2, nullptr));
  CHECK(cudaMallocManaged(&value, sizeof(int)));
  CHECK(ncclBcast(value, 1, ncclInt, 0, comms[0], nullptr));
  EXPECT(ncclBcast(value, 1, ncclInt, 0, comms[1], nullptr) == ncclInvalidUsage);
}

void exit_while_waiting() {
  ncclComm_t comms[2];
  int* value;
  CHECK(ncclCommInitAll(comms, 2, nullptr));
  CHECK(cudaMalloc(&value, sizeof(int)));
  CHECK(ncclRecv(value, 1, ncclInt, 1, comms[0], nullptr));
  std::exit(7);
}

void all_to_all_in_place(Rank& rank) {
  const Buffer<int> values(std::vector(rank.count, 5));
  CHECK(ncclAlltoAll(values, values, 1, ncclInt, rank.comm, rank.stream));
  CHECK(cudaStreamSynchronize(rank.stream));
  EXPECT(values.host() != std::vector(rank.count, 5));
}

void keep_graph(Rank& rank) {
  const Buffer<int> values(std::vector(4, 0));
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(rank.stream, cudaStreamCaptureModeThreadLocal));
  CHECK(ncclAllReduce(values, values, 4, ncclInt, ncclSum, rank.comm, rank.stream));
  CHECK(cudaStreamEndCapture(rank.stream, &graph));
}

void unmatched() {
  ncclComm_t comms[2];
  int* value;
  CHECK(ncclCommInitAll(comms, 2, nullptr));
  CHECK(cudaMalloc(&value, sizeof(int)));
  CHECK(ncclRecv(value, 1, ncclInt, 1, comms[0], nullptr));
  EXPECT(cudaDeviceSynchronize() == cudaErrorLaunchTimeout);
}

int main(int, char** argv) {
  run_scene(argv, {{"recover", [] { with_communicators(recover); }},
                   {"only_wait", [] { with_communicators(only_wait); }},
                   {"end_during_init", [] { for_each_rank(end_during_init); }},
                   {"abort_own_work", [] { with_communicators(abort_own_work); }},
                   {"other_count", [] { with_communicators(other_count); }},
                   {"other_type", [] { with_communicators(other_type); }},
                   {"ungrouped_ring", [] { with_communicators(ungrouped_ring); }},
                   {"host_pointer", [] { with_communicators(host_pointer); }},
                   {"one_device", [] { for_each_rank(one_device); }},
                   {"all_to_all_in_place", [] { with_communicators(all_to_all_in_place); }},
                   {"keep_graph", [] { with_communicators(keep_graph); }},
                   {"unmatched", unmatched},
                   {"ungrouped_thread", ungrouped_thread},
                   {"exit_while_waiting", exit_while_waiting}});
}
