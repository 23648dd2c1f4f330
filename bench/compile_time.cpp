// How the time to a kernel's first result grows with its size.
#include <cstdlib>

#include "bench.h"
#include "tests/support/long_kernel.h"

namespace twinwarp::bench {
namespace {

Device open_with_no_cache(Schedule schedule) {
  constexpr const char* kSize = "TWINWARP_CACHE_MB";
  const char* value = std::getenv(kSize);
  const std::string before = value != nullptr ? value : "";
  setenv(kSize, "0", 1);
  Device device = Device::open({.backend = Backend::kSim, .schedule = schedule});
  setenv(kSize, before.c_str(), 1);
  return device;
}

// With enough blocks, a large kernel gets its best code at once. Only the load and the launch call are timed.
void compile_time(benchmark::State& state, Schedule schedule, std::uint32_t blocks) {
  const auto instructions = static_cast<unsigned>(state.range(0));
  const test::LongKernel source{.steps = instructions / test::LongKernel::kInstructionsInStep};
  const Device device = open_with_no_cache(schedule);
  constexpr unsigned kThreads = 256;
  const auto words = device.upload(std::vector<std::uint32_t>(kThreads));
  Address address = words.memory().address();
  void* const parameters[] = {&address};
  while (state.KeepRunning()) {
    const Kernel kernel = source.load(device);
    internal::raw::launch_packed(kernel, device.default_stream(), {.grid = blocks, .block = kThreads},
                                 internal::raw::pack_parameters(kernel, parameters));
    state.PauseTiming();
    device.synchronize();
    state.ResumeTiming();
  }
  state.SetItemsProcessed(state.iterations() * instructions);
}

void usual_and_ten_times(benchmark::internal::Benchmark* row) {
  row->Arg(2000)->Arg(20000)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(compile_time, thread_quick, Schedule::kThread, 1)->Apply(usual_and_ten_times);
BENCHMARK_CAPTURE(compile_time, warp_quick, Schedule::kWarp, 1)->Apply(usual_and_ten_times);
BENCHMARK_CAPTURE(compile_time, thread_full, Schedule::kThread, 1024)->Apply(usual_and_ten_times);
BENCHMARK_CAPTURE(compile_time, warp_full, Schedule::kWarp, 1024)->Apply(usual_and_ten_times);

}  // namespace
}  // namespace twinwarp::bench
