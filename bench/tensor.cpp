// Tensor-core matrix products on one of the simulator's workers. `multiply_adds` is their rate, and `vs_loop` is the
// time of a plain loop on one core over the kernel's. The loop works in the type of the sums, and also gives the
// results to check: the inputs are small whole numbers, so that nothing is rounded.
#include <algorithm>
#include <bit>
#include <chrono>
#include <random>
#include <vector>

#include "bench.h"

namespace twinwarp::bench {
namespace {

constexpr int kSize = 512;

double seconds_for(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  benchmark::ClobberMemory();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::uint16_t to_bf16(float whole) { return std::bit_cast<std::uint32_t>(whole) >> 16; }

std::uint16_t to_f16(float whole) {
  const auto bits = std::bit_cast<std::uint32_t>(whole * 0x1p-112F);  // From one bias to the other.
  return (bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff);
}

template <class To, class From>
To cast(From whole) {
  return static_cast<To>(whole);
}

// In the order that lets the compiler vectorise it.
template <class Sum>
void multiply(Sum* __restrict c, const Sum* a, const Sum* b) {
  std::fill_n(c, kSize * kSize, 0);
  for (int row = 0; row < kSize; ++row) {
    for (int k = 0; k < kSize; ++k) {
      for (int i = 0; i < kSize; ++i) c[row * kSize + i] += a[row * kSize + k] * b[k * kSize + i];
    }
  }
}

template <class Input, class Sum>
void tensor_product(benchmark::State& state, const char* name, Input (*encode)(Sum), bool is_wmma = true) {
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): a benchmark must repeat.
  std::vector<Sum> a(kSize * kSize), b(a.size()), c(a.size());
  std::vector<Input> rows(a.size()), columns(a.size());
  for (int i = 0; i < kSize * kSize; ++i) {
    rows[i] = encode(a[i] = static_cast<int>(random() % 31) - 15);
    columns[i % kSize * kSize + i / kSize] = encode(b[i] = static_cast<int>(random() % 31) - 15);
  }
  const Device device = Device::open({.backend = Backend::kSim, .workers = 1});
  const Kernel kernel = load_kernel(device, name, is_wmma ? "bench.twb" : "hopper.twb");
  const auto device_a = device.upload(rows), device_b = device.upload(columns);
  const auto device_c = device.allocate<Sum>(c.size());
  constexpr unsigned kWarps = 4, kTiles = kSize / (sizeof(Sum) == sizeof(double) ? 16 : 32);
  const LaunchConfig config = is_wmma ? LaunchConfig{{kTiles, kTiles / kWarps}, {32, kWarps}}
                                      : LaunchConfig{{kSize / 64, kSize / 64}, 32 * kWarps};
  const auto launch = [&] {
    kernel.launch(config, device_c, device_a, device_b, kSize);
    device.synchronize();
  };
  const auto loop = [&] { multiply(c.data(), a.data(), b.data()); };

  double kernel_seconds = seconds_for(launch), loop_seconds = seconds_for(loop);
  if (device_c.download() != c) return state.SkipWithError("the kernel and the loop disagree");
  while (state.KeepRunning()) kernel_seconds = std::min(kernel_seconds, seconds_for(launch));
  for (int i = 0; i < 5; ++i) loop_seconds = std::min(loop_seconds, seconds_for(loop));
  state.counters["multiply_adds"] = 1.0 * kSize * kSize * kSize / kernel_seconds;
  state.counters["vs_loop"] = loop_seconds / kernel_seconds;
}

void best_of_five(benchmark::internal::Benchmark* row) { row->Iterations(5)->Unit(benchmark::kMillisecond); }

BENCHMARK_CAPTURE(tensor_product, f16, "tensor_f16", to_f16)->Apply(best_of_five);
BENCHMARK_CAPTURE(tensor_product, bf16, "tensor_bf16", to_bf16)->Apply(best_of_five);
BENCHMARK_CAPTURE(tensor_product, tf32, "tensor_tf32", cast<float, float>)->Apply(best_of_five);
BENCHMARK_CAPTURE(tensor_product, s8, "tensor_s8", cast<std::int8_t, int>)->Apply(best_of_five);
BENCHMARK_CAPTURE(tensor_product, mma_f16, "tensor_mma", to_f16, false)->Apply(best_of_five);
BENCHMARK_CAPTURE(tensor_product, wgmma_f16, "tensor_wgmma", to_f16, false)->Apply(best_of_five);
BENCHMARK_CAPTURE(tensor_product, f64, "tensor_f64", cast<double, double>)->Apply(best_of_five);

}  // namespace
}  // namespace twinwarp::bench
