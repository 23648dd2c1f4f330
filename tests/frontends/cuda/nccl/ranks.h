// Runs a scene's ranks, each on its own device: in threads, or in processes that are forked or started by the test.
#pragma once

#include <nccl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>
#include <thread>
#include <vector>

#include "../programs/scenes.h"

template <typename T>
class Buffer {
 public:
  explicit Buffer(size_t count) : count_(count) { CHECK(cudaMalloc(&data_, count * sizeof(T))); }
  explicit Buffer(const std::vector<T>& values) : Buffer(values.size()) {
    CHECK(cudaMemcpy(data_, values.data(), count_ * sizeof(T), cudaMemcpyHostToDevice));
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(data_); }

  operator T*() const { return data_; }
  std::vector<T> host() const {
    std::vector<T> values(count_);
    CHECK(cudaMemcpy(values.data(), data_, count_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_;
  size_t count_;
};

struct Rank {
  ncclResult_t state() const {
    ncclResult_t result;
    CHECK(ncclCommGetAsyncError(comm, &result));
    return result;
  }
  ncclResult_t state_after(ncclResult_t present) const {
    while (state() == present) std::this_thread::yield();
    return state();
  }

  int index, count;
  ncclUniqueId id;
  ncclComm_t comm = nullptr;
  cudaStream_t stream = nullptr;
};

using Body = std::function<void(Rank&)>;

// The second argument is "threads" or "processes", and the third is their number. Processes may die by SIGKILL.
inline void for_each_rank(const Body& body) {
  const int count = std::atoi(arguments[3]);
  ncclUniqueId id;
  CHECK(ncclGetUniqueId(&id));
  const auto run = [&](int index) {
    Rank rank{index, count, id};
    CHECK(cudaSetDevice(index));
    CHECK(cudaStreamCreate(&rank.stream));
    body(rank);
    cudaStreamDestroy(rank.stream);
  };
  std::vector<std::thread> threads;
  for (int index = 0; index < count; ++index) {
    if (std::string(arguments[2]) == "threads") {
      threads.emplace_back(run, index);
    } else if (fork() == 0) {
      run(index);
      std::exit(0);
    }
  }
  for (std::thread& thread : threads) thread.join();
  for (int status = 0; wait(&status) > 0;) EXPECT(status == 0 || status == SIGKILL);
}

inline void with_communicators(const Body& body) {
  for_each_rank([&](Rank& rank) {
    CHECK(ncclCommInitRank(&rank.comm, rank.count, rank.id, rank.index));
    body(rank);
    CHECK(ncclCommDestroy(rank.comm));
  });
}

inline void expect_sum_of_ranks(ncclComm_t comm, cudaStream_t stream, int own, int sum) {
  const Buffer<int> values(std::vector(1000, own));
  CHECK(ncclAllReduce(values, values, 1000, ncclInt, ncclSum, comm, stream));
  EXPECT(values.host() == std::vector(1000, sum));
}

inline void expect_all_reduce(const Rank& rank) {
  expect_sum_of_ranks(rank.comm, rank.stream, rank.index + 1, rank.count * (rank.count + 1) / 2);
}
