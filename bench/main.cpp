#include <algorithm>
#include <iostream>

#include "bench.h"

namespace twinwarp::bench {
namespace {

struct Row {
  const char* name;
  void (*run)(benchmark::State&, const Target&);
  benchmark::TimeUnit unit;
  bool needs_gpu = false;
};

constexpr Row kRows[] = {
    {"launch_and_wait", launch_and_wait, benchmark::kMicrosecond},
    {"launch_queued", launch_queued, benchmark::kMicrosecond},
    {"launch_vs_driver", launch_vs_driver, benchmark::kMicrosecond, true},
    {"launch_with_no_context_vs_driver", launch_with_no_context_vs_driver, benchmark::kMicrosecond, true},
    {"dispatch_vs_driver", dispatch_vs_driver, benchmark::kMicrosecond, true},
    {"open_vs_driver", open_vs_driver, benchmark::kMicrosecond, true},
    {"first_result", first_result, benchmark::kMillisecond},
    {"saxpy", saxpy, benchmark::kMillisecond},
    {"matmul", matmul, benchmark::kMillisecond},
    {"collatz", collatz, benchmark::kMillisecond},
};

void register_benchmarks() {
  for (const Target& target : test::kTargets) {
    if (!target.present()) {
      std::cerr << "Skipping " << target << ": this machine has no GPU.\n";
      continue;
    }
    for (const Row& row : kRows) {
      if (row.needs_gpu && target.backend != Backend::kCuda) continue;
      const std::string name = std::string(row.name) + "/" + target.name;
      benchmark::RegisterBenchmark(name.c_str(), row.run, target)->Unit(row.unit)->UseRealTime();
    }
  }
}

int run(int argc, char** argv) {
  if (argc == 3 && std::string_view(argv[1]) == kFirstResultFlag) {
    const auto* target = std::ranges::find(test::kTargets, std::string_view(argv[2]), &Target::name);
    return target != test::kTargets.end() && compute_first_result(*target) ? 0 : 1;
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  register_benchmarks();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}

}  // namespace
}  // namespace twinwarp::bench

int main(int argc, char** argv) try { return twinwarp::bench::run(argc, argv); } catch (const std::exception& error) {
  std::cerr << "twinwarp_bench: " << error.what() << '\n';
  return 1;
}
