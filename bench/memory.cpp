// Whether memory stays flat: the resident size after all the rounds, over that after the first tenth.
#include <unistd.h>

#include <fstream>

#include "bench.h"
#include "tests/support/long_kernel.h"

namespace twinwarp::bench {
namespace {

double resident_mebibytes() {
  double pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  return resident_pages * getpagesize() / (1 << 20);
}

void memory(benchmark::State& state, bool loads_each_time) {
  constexpr unsigned kThreads = 32, kMaxQueued = 1000;
  const Device device = Device::open({.backend = Backend::kSim});
  const auto words = device.upload(std::vector<std::uint32_t>(kThreads));
  const test::LongKernel source;
  Kernel kernel = source.load(device);
  double early = 0;
  for (benchmark::IterationCount round = 1; state.KeepRunning(); ++round) {
    if (loads_each_time) kernel = source.load(device);
    kernel.launch({.block = kThreads}, words);
    if (round % kMaxQueued == 0) device.synchronize();
    if (round == state.max_iterations / 10) early = resident_mebibytes();
  }
  state.counters["MiB"] = resident_mebibytes();
  state.counters["growth"] = resident_mebibytes() / early;
}

BENCHMARK_CAPTURE(memory, launches, false)->Iterations(1'000'000);
BENCHMARK_CAPTURE(memory, loads, true)->Iterations(10'000);

}  // namespace
}  // namespace twinwarp::bench
