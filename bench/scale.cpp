// How the simulator's time and memory follow the grid, and its speed the cores. Each time is the best of its tries.
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <fstream>
#include <functional>
#include <thread>

#include "bench.h"

namespace twinwarp::bench {
namespace {

using Work = std::function<void()>;

double best_seconds(const Work& work) {
  constexpr int kTries = 7;
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int i = 0; i < kTries; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

double resident_pages() {
  double size = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident;
}

Device simulator(std::optional<unsigned> workers) {
  return Device::open({.backend = Backend::kSim, .workers = workers});
}

Work long_churn(const Device& device) {
  return [=, kernel = load_kernel(device, "churn"), out = device.allocate<float>(1)] {
    kernel.launch({.grid = 4096, .block = 256}, out, 64);
    device.synchronize();
  };
}

Work collatz_steps(const Device& device) {
  constexpr unsigned kCount = 1 << 17;  // Below the first start whose path leaves 32 bits.
  return [=, kernel = load_kernel(device, "collatz"), steps = device.allocate<unsigned>(kCount)] {
    kernel.launch({.grid = kCount / 64, .block = 64}, steps);
    device.synchronize();
  };
}

Work matrix_product(const Device& device) {
  constexpr int kSize = 1024;
  const auto a = device.upload(std::vector(kSize * kSize, 0.5F));
  return [=, kernel = load_kernel(device, "matmul"), c = device.allocate<float>(kSize * kSize)] {
    kernel.launch({.grid = {kSize / 16, kSize / 16}, .block = {16, 16}}, c, a, a, kSize);
    device.synchronize();
  };
}

// Vector arithmetic that threads share out in small pieces: the most that these cores can gain.
void threaded_loop(unsigned threads) {
  constexpr int kPieces = 8192, kRounds = 4096, kLanes = 128;
  std::atomic<int> next = 0;
  std::vector<std::jthread> pool(threads);
  for (std::jthread& thread : pool) {
    thread = std::jthread([&] {
      while (next++ < kPieces) {
        float x[kLanes] = {};
        benchmark::DoNotOptimize(x);
        for (int i = 0; i < kRounds; ++i) {
          for (float& lane : x) lane = lane * 0.5F + 1;
        }
        benchmark::DoNotOptimize(x);
      }
    });
  }
}

void cores(benchmark::State& state, Work (*make)(const Device&)) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  const unsigned count = CPU_COUNT(&allowed);
  while (state.KeepRunning()) {
    state.counters["cores"] = count;
    state.counters["gain"] = best_seconds(make(simulator(1))) / best_seconds(make(simulator(count)));
    state.counters["loop_gain"] = best_seconds([] { threaded_loop(1); }) / best_seconds([&] { threaded_loop(count); });
  }
}

void ten_times_the_grid(benchmark::State& state) {
  constexpr unsigned kBlocks = 50'000;
  const Device device = simulator({});
  const Kernel kernel = load_kernel(device, "churn");
  const auto out = device.allocate<float>(1);
  const auto seconds_for = [&](unsigned blocks) {
    return best_seconds([&] { kernel.launch({.grid = blocks, .block = 256}, out, 1), device.synchronize(); });
  };
  while (state.KeepRunning()) {
    const double seconds = seconds_for(kBlocks), pages = resident_pages();
    state.counters["time_ratio"] = seconds_for(10 * kBlocks) / seconds;
    state.counters["memory_ratio"] = resident_pages() / pages;
  }
}

BENCHMARK_CAPTURE(cores, churn, long_churn)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(cores, collatz, collatz_steps)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(cores, matmul, matrix_product)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(ten_times_the_grid)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace twinwarp::bench
