#pragma once

#include <benchmark/benchmark.h>

#include "tests/support/target.h"

namespace twinwarp::bench {

using test::Target;

inline Kernel load_kernel(const Device& device, std::string_view name, const char* bundle = "bench.twb") {
  return device.load(Bundle::open(test::beside_program(bundle))).kernel(name);
}

// With this and a target's name as its arguments, the program only runs `compute_first_result`.
inline constexpr const char* kFirstResultFlag = "--first-result";

// Whether the result was right.
bool compute_first_result(const Target& target);

void launch_and_wait(benchmark::State& state, const Target& target);
void launch_queued(benchmark::State& state, const Target& target);
void first_result(benchmark::State& state, const Target& target);
void launch_vs_driver(benchmark::State& state, const Target& target);
void launch_with_no_context_vs_driver(benchmark::State& state, const Target& target);
void dispatch_vs_driver(benchmark::State& state, const Target& target);
void open_vs_driver(benchmark::State& state, const Target& target);
void saxpy(benchmark::State& state, const Target& target);
void matmul(benchmark::State& state, const Target& target);
void collatz(benchmark::State& state, const Target& target);

}  // namespace twinwarp::bench
