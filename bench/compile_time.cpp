// How the time to make a kernel's code grows with its size, in each tier.
#include <cstdlib>

#include "bench.h"
#include "core/report/report.h"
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

// With enough blocks, a kernel gets its best code at once. The time is the report's.
template <class Source>
void time_compiling(benchmark::State& state, Schedule schedule, std::uint32_t blocks) {
  static std::uint32_t factor = 3;  // The process keeps the code of a kernel that it has seen.
  const auto instructions = static_cast<unsigned>(state.range(0));
  constexpr unsigned kThreads = 256;
  while (state.KeepRunning()) {
    const Device device = open_with_no_cache(schedule);
    const auto words = device.upload(std::vector<std::uint32_t>(kThreads));
    Address address = words.memory().address();
    void* const parameters[] = {&address};
    const Source source{.steps = instructions / Source::kInstructionsInStep, .factor = factor += 2};
    launch_pointers(source.load(device), device.default_stream(), {.grid = blocks, .block = kThreads}, parameters);
    device.synchronize();
    state.SetIterationTime(internal::report::report_of(device).kernels.at(0).compile_seconds);
  }
  state.SetItemsProcessed(state.iterations() * instructions);
}

void compile_time(benchmark::State& state, Schedule schedule, std::uint32_t blocks) {
  time_compiling<test::LongKernel>(state, schedule, blocks);
}

void compile_time_branchy(benchmark::State& state, Schedule schedule, std::uint32_t blocks) {
  time_compiling<test::BranchyKernel>(state, schedule, blocks);
}

void usual_and_ten_times(benchmark::internal::Benchmark* row) {
  row->Arg(2000)->Arg(20000)->UseManualTime()->Iterations(1)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(compile_time, warp_quick, Schedule::kWarp, 1)->Apply(usual_and_ten_times);
BENCHMARK_CAPTURE(compile_time, thread_quick, Schedule::kThread, 1)->Apply(usual_and_ten_times);
BENCHMARK_CAPTURE(compile_time, thread_full, Schedule::kThread, 1024)->Apply(usual_and_ten_times);
BENCHMARK_CAPTURE(compile_time, warp_full, Schedule::kWarp, 1024)->Apply(usual_and_ten_times);
BENCHMARK_CAPTURE(compile_time_branchy, warp_quick, Schedule::kWarp, 1)->Apply(usual_and_ten_times);
BENCHMARK_CAPTURE(compile_time_branchy, thread_quick, Schedule::kThread, 1)->Apply(usual_and_ten_times);
BENCHMARK_CAPTURE(compile_time_branchy, thread_full, Schedule::kThread, 1024)->Apply(usual_and_ten_times);
BENCHMARK_CAPTURE(compile_time_branchy, warp_full, Schedule::kWarp, 1024)->Apply(usual_and_ten_times);

}  // namespace
}  // namespace twinwarp::bench
