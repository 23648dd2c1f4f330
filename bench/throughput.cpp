// Kernels against plain C++ loops on one core, which also give the results to check. `vs_loop` is the loop's time
// over the kernel's, so more is better.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "bench.h"

namespace twinwarp::bench {
namespace {

double seconds_for(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  benchmark::ClobberMemory();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Each side's time is its best, which other load on the machine disturbs least.
template <typename T>
void race(benchmark::State& state, const Device& device, const std::function<void()>& launch, const Array<T>& output,
          const std::function<void()>& loop, const std::vector<T>& loop_output) {
  launch();
  loop();
  if (output.download() != loop_output) return state.SkipWithError("the kernel and the loop disagree");

  double loop_seconds = std::numeric_limits<double>::max();
  double kernel_seconds = loop_seconds;
  for (int i = 0; i < 5; ++i) loop_seconds = std::min(loop_seconds, seconds_for(loop));
  while (state.KeepRunning()) {
    kernel_seconds = std::min(kernel_seconds, seconds_for([&] { launch(), device.synchronize(); }));
  }
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(output.size()));
  state.counters["vs_loop"] = loop_seconds / kernel_seconds;
}

std::vector<float> wave(int count) {
  std::vector<float> values(count);
  for (int i = 0; i < count; ++i) values[i] = std::sin(static_cast<float>(i));
  return values;
}

}  // namespace

void saxpy(benchmark::State& state, const Target& target) {
  constexpr int kCount = 1 << 22;
  const std::vector<float> x = wave(kCount);
  std::vector<float> y = x;
  const Device device = target.open();
  const Kernel kernel = load_kernel(device, "saxpy");
  const auto device_x = device.upload(x);
  const auto device_y = device.upload(y);
  const auto launch = [&] { kernel.launch({.grid = kCount / 256, .block = 256}, device_y, device_x, 0.5F, kCount); };
  const auto loop = [&] {
    for (int i = 0; i < kCount; ++i) y[i] = std::fma(0.5F, x[i], y[i]);
  };
  race(state, device, launch, device_y, loop, y);
}

void matmul(benchmark::State& state, const Target& target) {
  constexpr int kSize = 256;
  const std::vector<float> a = wave(kSize * kSize);
  std::vector<float> c(a.size());
  const Device device = target.open();
  const Kernel kernel = load_kernel(device, "matmul");
  const auto device_a = device.upload(a);
  const auto device_c = device.allocate<float>(c.size());
  const auto launch = [&] {
    kernel.launch({.grid = {kSize / 16, kSize / 16}, .block = {16, 16}}, device_c, device_a, device_a, kSize);
  };
  // In the order that lets the compiler vectorise it.
  const auto loop = [&] {
    std::ranges::fill(c, 0.0F);
    for (int row = 0; row < kSize; ++row) {
      for (int k = 0; k < kSize; ++k) {
        const float factor = a[row * kSize + k];
        for (int i = 0; i < kSize; ++i) c[row * kSize + i] = std::fma(factor, a[k * kSize + i], c[row * kSize + i]);
      }
    }
  };
  race(state, device, launch, device_c, loop, c);
}

void collatz(benchmark::State& state, const Target& target) {
  constexpr unsigned kCount = 1 << 16;
  std::vector<unsigned> steps(kCount);
  const Device device = target.open();
  const Kernel kernel = load_kernel(device, "collatz");
  const auto device_steps = device.allocate<unsigned>(kCount);
  const auto launch = [&] { kernel.launch({.grid = kCount / 256, .block = 256}, device_steps); };
  const auto loop = [&] {
    for (unsigned i = 0; i < kCount; ++i) {
      unsigned taken = 0;
      for (unsigned n = i + 1; n != 1; ++taken) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
      steps[i] = taken;
    }
  };
  race(state, device, launch, device_steps, loop, steps);
}

}  // namespace twinwarp::bench
