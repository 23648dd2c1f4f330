// Correct programs with several ranks. The results are those that NCCL's manual defines.
// nvcc: -lnccl
#include <algorithm>
#include <cmath>

#include "ranks.h"

constexpr int kPart = 100;

// Parts `first` to `first + count` of a rank's input.
std::vector<int> parts(int rank, int first, int count = 1) {
  std::vector<int> values(count * kPart);
  for (size_t i = 0; i < values.size(); ++i) values[i] = 100000 * rank + first * kPart + i;
  return values;
}

void collectives(Rank& rank, bool is_in_place) {
  const int n = rank.count, me = rank.index, root = n - 1;
  std::vector<int> sums(n * kPart), gathered, exchanged;
  for (int peer = 0; peer < n; ++peer) {
    const auto all = parts(peer, 0, n), own = parts(peer, peer), mine = parts(peer, me);
    std::transform(all.begin(), all.end(), sums.begin(), sums.begin(), std::plus());
    gathered.insert(gathered.end(), own.begin(), own.end());
    exchanged.insert(exchanged.end(), mine.begin(), mine.end());
  }
  // The result is expected at the part `at` of the output. An empty one means that the output is left alone.
  const auto expect = [&](int at, std::vector<int> result, auto call) {
    std::vector<int> wanted = parts(me, 0, n);
    const Buffer<int> in(wanted), other(wanted), &out = is_in_place ? in : other;
    CHECK(call(static_cast<int*>(in), static_cast<int*>(out)));
    std::copy(result.begin(), result.end(), wanted.begin() + at * kPart);
    EXPECT(out.host() == wanted);
  };
  const auto at_root = [&](const std::vector<int>& values) { return me == root ? values : std::vector<int>(); };

  const auto run = [&](auto function, auto... rest) { return function(rest..., rank.comm, rank.stream); };
  const int own = me * kPart;
  expect(0, sums, [&](int* in, int* out) { return run(ncclAllReduce, in, out, n * kPart, ncclInt, ncclSum); });
  expect(0, at_root(sums),
         [&](int* in, int* out) { return run(ncclReduce, in, out, n * kPart, ncclInt, ncclSum, root); });
  expect(me, {&sums[own], &sums[own] + kPart},
         [&](int* in, int* out) { return run(ncclReduceScatter, in, out + own, kPart, ncclInt, ncclSum); });
  expect(0, parts(root, 0), [&](int* in, int* out) { return run(ncclBroadcast, in, out, kPart, ncclInt, root); });
  expect(0, parts(root, 0), [&](int*, int* out) { return run(ncclBcast, out, kPart, ncclInt, root); });
  expect(0, gathered, [&](int* in, int* out) { return run(ncclAllGather, in + own, out, kPart, ncclInt); });
  expect(0, at_root(gathered), [&](int* in, int* out) { return run(ncclGather, in + own, out, kPart, ncclInt, root); });
  expect(me, parts(root, me), [&](int* in, int* out) { return run(ncclScatter, in, out + own, kPart, ncclInt, root); });
  if (is_in_place) return;
  expect(0, exchanged, [&](int* in, int* out) { return run(ncclAlltoAll, in, out, kPart, ncclInt); });
  expect(0, parts((me + 1) % n, 0, 2), [&](int* in, int* out) {
    CHECK(ncclGroupStart());
    for (int part : {0, kPart}) CHECK(run(ncclSend, in + part, kPart, ncclInt, (me + n - 1) % n));
    for (int part : {0, kPart}) CHECK(run(ncclRecv, out + part, kPart, ncclInt, (me + 1) % n));
    return ncclGroupEnd();
  });
}

// For three ranks.
template <typename T>
void expect_reduction(const Rank& rank, ncclDataType_t type, ncclRedOp_t reduction, std::vector<double> inputs,
                      double result) {
  const Buffer<T> values(std::vector<T>(5, T(inputs[rank.index])));
  CHECK(ncclAllReduce(values, values, 5, type, reduction, rank.comm, rank.stream));
  for (T value : values.host()) EXPECT(static_cast<double>(value) == result);
}

template <typename T>
void reductions_in(const Rank& rank, ncclDataType_t type) {
  expect_reduction<T>(rank, type, ncclSum, {1, 2, 4}, 7);
  expect_reduction<T>(rank, type, ncclProd, {3, 2, 4}, 24);
  expect_reduction<T>(rank, type, ncclMax, {1, 4, 2}, 4);
  expect_reduction<T>(rank, type, ncclMin, {2, 4, 1}, 1);
  T factor = T(rank.index + 1.0);
  ncclRedOp_t scaled;
  CHECK(ncclRedOpCreatePreMulSum(&scaled, &factor, type, ncclScalarHostImmediate, rank.comm));
  expect_reduction<T>(rank, type, scaled, {4, 1, 2}, 12);
  CHECK(ncclRedOpDestroy(scaled, rank.comm));
}

void reductions(Rank& rank) {
  reductions_in<int8_t>(rank, ncclInt8);
  reductions_in<uint8_t>(rank, ncclUint8);
  reductions_in<int32_t>(rank, ncclInt32);
  reductions_in<uint32_t>(rank, ncclUint32);
  reductions_in<int64_t>(rank, ncclInt64);
  reductions_in<uint64_t>(rank, ncclUint64);
  reductions_in<__half>(rank, ncclFloat16);
  reductions_in<float>(rank, ncclFloat32);
  reductions_in<double>(rank, ncclFloat64);
  reductions_in<__nv_bfloat16>(rank, ncclBfloat16);
  reductions_in<__nv_fp8_e4m3>(rank, ncclFloat8e4m3);
  reductions_in<__nv_fp8_e5m2>(rank, ncclFloat8e5m2);
  expect_reduction<int8_t>(rank, ncclInt8, ncclSum, {100, 100, 100}, 44);
  expect_reduction<int>(rank, ncclInt32, ncclAvg, {-1, -2, -5}, -2);
  expect_reduction<float>(rank, ncclFloat32, ncclAvg, {3, 6, 12}, 7);
  expect_reduction<float>(rank, ncclFloat32, ncclMax, {NAN, -2, NAN}, -2);
  // The first sum is a tie that rounds to even, and so is the second. Exactly, it is 3074.
  expect_reduction<__half>(rank, ncclFloat16, ncclSum, {1025, 1024, 1025}, 3072);
  expect_reduction<__nv_fp8_e4m3>(rank, ncclFloat8e4m3, ncclSum, {448, 448, 448}, 448);
}

// More than Docker's /dev/shm holds.
void large(Rank& rank) {
  const Buffer<uint8_t> values(std::vector<uint8_t>(70 << 20, rank.index + 1));
  CHECK(ncclAllReduce(values, values, 70 << 20, ncclUint8, ncclMax, rank.comm, rank.stream));
  EXPECT(values.host() == std::vector<uint8_t>(70 << 20, rank.count));
}

// For five ranks: the even ones in reverse, and rank 1 alone.
void split(Rank& rank) {
  ncclComm_t child;
  CHECK(ncclCommSplit(rank.comm, rank.index == 3 ? NCCL_SPLIT_NOCOLOR : rank.index % 2, -rank.index, &child, nullptr));
  if (rank.index == 3) return EXPECT(child == nullptr);
  int index;
  CHECK(ncclCommUserRank(child, &index));
  EXPECT(index == (rank.index == 1 ? 0 : 2 - rank.index / 2));
  expect_sum_of_ranks(child, rank.stream, rank.index, rank.index == 1 ? 1 : 6);
  CHECK(ncclCommDestroy(child));
}

void non_blocking(Rank& rank) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  EXPECT(ncclCommInitRankConfig(&rank.comm, rank.count, rank.id, rank.index, &config) == ncclInProgress);
  CHECK(rank.state_after(ncclInProgress));
  Rank child = rank;
  CHECK(ncclCommSplit(rank.comm, 0, 0, &child.comm, nullptr));
  for (const Rank& each : {child, rank}) {
    CHECK(each.state_after(ncclInProgress));
    expect_all_reduce(each);
    EXPECT(ncclCommFinalize(each.comm) == ncclInProgress);
    CHECK(each.state_after(ncclInProgress));
    CHECK(ncclCommDestroy(each.comm));
  }
}

// Each batch uses the result of the one before, on another stream or in a graph.
void order_of_calls(Rank& rank) {
  const Buffer<int> values(std::vector(10, 1));
  const auto add_up = [&](cudaStream_t stream) {
    CHECK(ncclAllReduce(values, values, 10, ncclInt, ncclSum, rank.comm, stream));
  };
  cudaStream_t other;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamCreate(&other));
  CHECK(cudaStreamBeginCapture(rank.stream, cudaStreamCaptureModeThreadLocal));
  add_up(rank.stream);
  add_up(rank.stream);
  CHECK(cudaStreamEndCapture(rank.stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  for (int round = 0; round < 2; ++round) {
    add_up(other);
    CHECK(cudaGraphLaunch(executable, rank.stream));
    add_up(other);
    add_up(rank.stream);
  }
  EXPECT(values.host() == std::vector<int>(10, std::pow(rank.count, 10)));
  CHECK(cudaGraphExecDestroy(executable));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaStreamDestroy(other));
}

// Two communicators and two streams for each device, in nested groups.
void one_thread() {
  constexpr int kRanks = 4;
  ncclComm_t first[kRanks], second[kRanks];
  cudaStream_t streams[kRanks];
  int* values[kRanks];
  ncclUniqueId id;
  CHECK(ncclCommInitAll(first, kRanks, nullptr));
  CHECK(ncclGetUniqueId(&id));
  CHECK(ncclGroupStart());
  for (int rank = 0; rank < kRanks; ++rank) {
    CHECK(cudaSetDevice(rank));
    CHECK(ncclCommInitRank(&second[rank], kRanks, id, rank));
    CHECK(cudaStreamCreateWithFlags(&streams[rank], cudaStreamNonBlocking));
    CHECK(cudaMalloc(&values[rank], 3 * sizeof(int)));
    CHECK(cudaMemsetAsync(values[rank], rank, 3 * sizeof(int), streams[rank]));
  }
  CHECK(ncclGroupEnd());
  CHECK(ncclGroupStart());
  for (int rank = 0; rank < kRanks; ++rank) {
    CHECK(ncclGroupStart());
    CHECK(ncclAllReduce(values[rank], values[rank], 1, ncclInt, ncclSum, first[rank], nullptr));
    CHECK(ncclAllReduce(values[rank] + 1, values[rank] + 1, 1, ncclInt, ncclMax, first[rank], streams[rank]));
    CHECK(ncclBcast(values[rank] + 2, 1, ncclInt, 2, second[rank], streams[rank]));
    CHECK(ncclGroupEnd());
  }
  CHECK(ncclGroupEnd());
  for (int rank = 0; rank < kRanks; ++rank) {
    std::vector<int> results(3);
    CHECK(cudaSetDevice(rank));
    CHECK(cudaMemcpyAsync(results.data(), values[rank], 3 * sizeof(int), cudaMemcpyDeviceToHost, streams[rank]));
    CHECK(cudaStreamSynchronize(streams[rank]));
    EXPECT(results == std::vector({0x06060606, 0x03030303, 0x02020202}));
    CHECK(ncclCommDestroy(first[rank]));
    CHECK(ncclCommDestroy(second[rank]));
    CHECK(cudaFree(values[rank]));
    CHECK(cudaStreamDestroy(streams[rank]));
  }
}

// Rank 0 or 1 of two, on its default device. The id goes through a pipe from rank 0.
void launched() {
  Rank rank{std::atoi(arguments[2]), 2};
  if (rank.index == 0) CHECK(ncclGetUniqueId(&rank.id));
  EXPECT((rank.index == 0 ? write(1, &rank.id, sizeof rank.id) : read(0, &rank.id, sizeof rank.id)) == sizeof rank.id);
  CHECK(ncclCommInitRank(&rank.comm, rank.count, rank.id, rank.index));
  expect_all_reduce(rank);
}

int main(int, char** argv) {
  run_scene(argv, {{"all_reduce", [] { with_communicators(expect_all_reduce); }},
                   {"collectives", [] { with_communicators([](Rank& rank) { collectives(rank, false); }); }},
                   {"in_place", [] { with_communicators([](Rank& rank) { collectives(rank, true); }); }},
                   {"reductions", [] { with_communicators(reductions); }},
                   {"large", [] { with_communicators(large); }},
                   {"split", [] { with_communicators(split); }},
                   {"non_blocking", [] { for_each_rank(non_blocking); }},
                   {"order_of_calls", [] { with_communicators(order_of_calls); }},
                   {"one_thread", one_thread},
                   {"launched", launched}});
}
