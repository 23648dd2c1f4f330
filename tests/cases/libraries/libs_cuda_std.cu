// libcu++: scoped atomics, a lock taken inside a warp, barriers between producer and consumer, and a copy pipeline.
#include <cooperative_groups.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <numeric>

#include "../common/case.h"

namespace cg = cooperative_groups;

constexpr int kBlocks = 3, kThreads = 64, kBatches = 7, kCount = kBlocks * kBatches * kThreads;
using Barrier = cuda::barrier<cuda::thread_scope_block>;
template <class T>
using DeviceAtomic = cuda::atomic_ref<T, cuda::thread_scope_device>;

struct Ledger {
  int lock, sum, entries, finishedBlocks, total, partial[kBlocks];
  float largest;
};

// The lock guards plain fields. The last block to finish reads what the others published.
__global__ void account(const int* in, Ledger* ledger) {
  const int value = in[blockIdx.x * kThreads + threadIdx.x];
  DeviceAtomic<float>(ledger->largest).fetch_max(value * 0.5f, cuda::memory_order_relaxed);
  if (threadIdx.x % 8 == 0) {
    const DeviceAtomic<int> lock(ledger->lock);
    while (lock.exchange(1, cuda::memory_order_acquire)) __nanosleep(20);
    ledger->sum += value;
    ++ledger->entries;
    lock.store(0, cuda::memory_order_release);
  }
  if (threadIdx.x != 0) return;
  ledger->partial[blockIdx.x] = value;
  if (DeviceAtomic<int>(ledger->finishedBlocks).fetch_add(1, cuda::memory_order_acq_rel) == kBlocks - 1)
    for (int part : ledger->partial) ledger->total += part;
}

// The first half of the block fills two buffers in turn and the second half drains them.
__global__ void handOver(const int* in, int* out) {
  __shared__ int buffer[2][kThreads];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ Barrier filled[2], drained[2];
  if (threadIdx.x < 2) init(&filled[threadIdx.x], blockDim.x), init(&drained[threadIdx.x], blockDim.x);
  __syncthreads();
  const int t = threadIdx.x % kThreads;
  for (int batch = 0; batch < kBatches; ++batch) {
    const int slot = batch % 2, i = (blockIdx.x * kBatches + batch) * kThreads + t;
    if (threadIdx.x < kThreads) {
      if (batch >= 2) drained[slot].arrive_and_wait();
      buffer[slot][t] = in[i];
      (void)filled[slot].arrive();
    } else {
      filled[slot].arrive_and_wait();
      out[i] = buffer[slot][t] - 2 * buffer[slot][kThreads - 1 - t];
      (void)drained[slot].arrive();
    }
  }
}

__global__ void pipelined(const int* in, int* out) {
  constexpr int kStages = 3;
  __shared__ alignas(16) int buffer[kStages][kThreads];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, kStages> state;
  const auto block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  const int t = threadIdx.x, base = blockIdx.x * kBatches * kThreads;
  for (int batch = 0, fetched = 0; batch < kBatches; ++batch) {
    for (; fetched < min(kBatches, batch + kStages); ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, buffer[fetched % kStages], in + base + fetched * kThreads, sizeof buffer[0], pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    out[base + batch * kThreads + t] = buffer[batch % kStages][t] - 2 * buffer[batch % kStages][kThreads - 1 - t];
    pipeline.consumer_release();
  }
}

// A size known to be aligned turns this into one bulk copy.
__global__ void bulkCopy(const int* in, int* out) {
  __shared__ alignas(16) int buffer[kThreads];
  __shared__ Barrier arrived;
  const auto block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&arrived, kThreads);
  block.sync();
  cuda::memcpy_async(block, buffer, in + blockIdx.x * kThreads, cuda::aligned_size_t<16>(sizeof buffer), arrived);
  arrived.arrive_and_wait();
  out[blockIdx.x * kThreads + threadIdx.x] = buffer[threadIdx.x] - 2 * buffer[kThreads - 1 - threadIdx.x];
}

int main() {
  const auto values = Random(44).integers<int>(kCount, 1, 99999);
  DeviceArray<int> in(values), out(kCount);
  DeviceArray<Ledger> ledger(std::vector<Ledger>(1));
  account<<<kBlocks, kThreads>>>(in, ledger);
  finishKernels();
  const Ledger got = ledger.at(0);
  int sum = 0;
  for (int i = 0; i < kBlocks * kThreads; i += 8) sum += values[i];
  reportValue("locked_sum", got.sum, sum);
  reportValue("locked_entries", got.entries, kBlocks * kThreads / 8);
  reportValue("last_block_total", got.total, values[0] + values[kThreads] + values[2 * kThreads]);
  reportValue("float_max", got.largest * 2, *std::max_element(&values[0], &values[kBlocks * kThreads]));

  std::vector<int> want(kCount);
  for (int i = 0; i < kCount; ++i) want[i] = values[i] - 2 * values[i ^ (kThreads - 1)];
  const auto run = [&](const char* label, void (*kernel)(const int*, int*), int blocks, int threads) {
    out.fillBytes(0);
    kernel<<<blocks, threads>>>(in, out);
    finishKernels();
    reportEqual(label, out.host(), want);
  };
  run("barriers", handOver, kBlocks, 2 * kThreads);
  run("pipeline", pipelined, kBlocks, kThreads);
  run("bulk_copy", bulkCopy, kBlocks * kBatches, kThreads);
  return exitStatus();
}
