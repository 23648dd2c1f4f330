// Streams, events, callbacks and host threads: what waits for what, and what a query says meanwhile.
#include <chrono>
#include <future>
#include <thread>

#include "../common/case.h"

constexpr int kCount = 3001;
using Values = std::vector<unsigned>;

// Steps do not commute, so the result shows their order.
__global__ void step(unsigned* data, unsigned factor) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) data[i] = data[i] * factor + i;
}

void launchStep(unsigned* data, unsigned factor, cudaStream_t stream) {
  step<<<ceilDiv(kCount, 128), 128, 0, stream>>>(data, factor);
  CHECK(cudaGetLastError());
}

Values stepped(Values data, std::initializer_list<unsigned> factors) {
  for (unsigned factor : factors)
    for (int i = 0; i < kCount; ++i) data[i] = data[i] * factor + i;
  return data;
}

void CUDART_CB waitForGate(void* gate) { static_cast<std::future<void>*>(gate)->wait_for(std::chrono::seconds(5)); }

// The first stream is held shut while the later work is queued.
void ordering(const Values& start, cudaStream_t blocking, cudaStream_t independent) {
  DeviceArray<unsigned> data(start);
  cudaEvent_t before, after;
  CHECK(cudaEventCreate(&before));
  CHECK(cudaEventCreateWithFlags(&after, cudaEventBlockingSync));
  printExact("unrecorded.query", cudaEventQuery(after));
  launchStep(data, 3, 0);  // loads the kernel, which may wait for the whole device
  finishKernels();

  std::promise<void> opener;
  std::future<void> gate = opener.get_future();
  CHECK(cudaEventRecord(before, blocking));
  CHECK(cudaLaunchHostFunc(blocking, waitForGate, &gate));
  launchStep(data, 5, blocking);
  launchStep(data, 7, cudaStreamLegacy);  // ordered against blocking streams with no event
  launchStep(data, 9, blocking);
  CHECK(cudaEventRecord(after, blocking));
  printExact("held.unrelated_stream", cudaStreamQuery(independent));
  CHECK(cudaStreamWaitEvent(independent, after));
  launchStep(data, 11, independent);

  float elapsed = -1;
  printExact("held.stream", cudaStreamQuery(blocking));
  printExact("held.default_stream", cudaStreamQuery(0));
  printExact("held.waiting_stream", cudaStreamQuery(independent));
  printExact("held.event", cudaEventQuery(after));
  printExact("held.elapsed", cudaEventElapsedTime(&elapsed, before, after));
  printExact("held.last_error", cudaGetLastError());
  opener.set_value();

  CHECK(cudaEventSynchronize(after));
  CHECK(cudaEventElapsedTime(&elapsed, before, after));
  verify("elapsed.positive", elapsed > 0);
  CHECK(cudaStreamSynchronize(independent));
  printExact("done.stream", cudaStreamQuery(blocking));
  reportEqual("ordered", data.host(), stepped(start, {3, 5, 7, 9, 11}));
  for (cudaEvent_t event : {before, after}) CHECK(cudaEventDestroy(event));
}

struct Log {
  unsigned* pinned;
  Values seen;
};

// Each callback sees the copy before it and feeds the copy after it.
void callbacks(const Values& start, cudaStream_t stream) {
  DeviceArray<unsigned> data(start);
  finishKernels();
  Log log;
  CHECK(cudaMallocHost(&log.pinned, sizeof(unsigned)));
  const auto record = [](cudaStream_t, cudaError_t status, void* user) {
    Log& log = *static_cast<Log*>(user);
    log.seen.push_back(*log.pinned + status);
    *log.pinned ^= 0x55;
  };
  Values want;
  for (unsigned round = 0, value = start[1]; round < 6; ++round, value ^= 0x55) {
    launchStep(data, 3, stream);
    CHECK(cudaMemcpyAsync(log.pinned, data + 1, sizeof(unsigned), cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamAddCallback(stream, record, &log, 0));
    CHECK(cudaMemcpyAsync(data + 1, log.pinned, sizeof(unsigned), cudaMemcpyHostToDevice, stream));
    want.push_back(value = value * 3 + 1);
  }
  CHECK(cudaStreamSynchronize(stream));
  reportEqual("callbacks", log.seen, want);
  CHECK(cudaFreeHost(log.pinned));
}

void hostThreads(const Values& start) {
  std::vector<Values> results(4, Values(kCount));
  std::vector<std::thread> threads;
  for (unsigned t = 0; t < results.size(); ++t)
    threads.emplace_back([&, t] {
      DeviceArray<unsigned> data(kCount);
      CHECK(cudaMemcpyAsync(data, start.data(), data.bytes(), cudaMemcpyDefault, cudaStreamPerThread));
      for (unsigned factor : {3 + 2 * t, 13u, 17u}) launchStep(data, factor, cudaStreamPerThread);
      CHECK(cudaMemcpyAsync(results[t].data(), data, data.bytes(), cudaMemcpyDefault, cudaStreamPerThread));
      CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    });
  for (unsigned t = 0; t < results.size(); ++t) {
    threads[t].join();
    reportEqual("thread" + std::to_string(t), results[t], stepped(start, {3 + 2 * t, 13, 17}));
  }
}

int main() {
  const Values start = Random(21).integers<unsigned>(kCount, 0, 1 << 30);
  int least, greatest, priority;
  unsigned flags;
  cudaStream_t blocking, independent;
  CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  CHECK(cudaStreamCreate(&blocking));
  CHECK(cudaStreamCreateWithPriority(&independent, cudaStreamNonBlocking, greatest - 10));
  CHECK(cudaStreamGetPriority(independent, &priority));
  CHECK(cudaStreamGetFlags(independent, &flags));
  verify("priority.clamped", priority == greatest && greatest < least);
  reportValue("flags", flags, cudaStreamNonBlocking);
  ordering(start, blocking, independent);
  callbacks(start, independent);
  hostThreads(start);
  for (cudaStream_t stream : {blocking, independent}) CHECK(cudaStreamDestroy(stream));
  return exitStatus();
}
