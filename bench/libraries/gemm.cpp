// cublasSgemm and cublasDgemm under `twinwarp run`. `vs_openblas` is their rate over that of OpenBLAS, called directly
// with its own threads on the same cores. The inputs are small whole numbers, so both must give the same result.
#include <benchmark/benchmark.h>
#include <cblas.h>
#include <cublas_v2.h>
#include <dlfcn.h>

#include <chrono>
#include <limits>
#include <thread>
#include <vector>

namespace {

constexpr int kSize = 1024, kRuns = 20;

double best_seconds(const auto& work) {
  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run < kRuns; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

template <typename T, typename Theirs>
void compare(benchmark::State& state, auto ours, const char* their_name) {
  constexpr std::size_t kElements = std::size_t{kSize} * kSize, kBytes = kElements * sizeof(T);
  constexpr T kOne = 1, kZero = 0;
  std::vector<T> inputs(2 * kElements), direct(kElements), simulated(kElements);
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = static_cast<T>(i * i % 11) - 5;
  cublasHandle_t handle = nullptr;
  T* a = nullptr;
  if (cublasCreate(&handle) != 0 || cudaMalloc(reinterpret_cast<void**>(&a), 3 * kBytes) != 0)
    return state.SkipWithError("there is no simulated device");
  cudaMemcpy(a, inputs.data(), 2 * kBytes, cudaMemcpyDefault);
  // A second copy of the library, since the stand-in's has no threads.
  const auto theirs = reinterpret_cast<Theirs*>(dlsym(dlopen(OPENBLAS, RTLD_NOW), their_name));

  double our_seconds = 1e9, their_seconds = 1e9;
  while (state.KeepRunning()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));  // OpenBLAS's threads spin for a while.
    our_seconds = std::min(our_seconds, best_seconds([&] {
                             ours(handle, CUBLAS_OP_N, CUBLAS_OP_N, kSize, kSize, kSize, &kOne, a, kSize, a + kElements,
                                  kSize, &kZero, a + 2 * kElements, kSize);
                             cudaDeviceSynchronize();
                           }));
    their_seconds = std::min(their_seconds, best_seconds([&] {
                               theirs(CblasColMajor, CblasNoTrans, CblasNoTrans, kSize, kSize, kSize, kOne,
                                      inputs.data(), kSize, &inputs[kElements], kSize, kZero, direct.data(), kSize);
                             }));
  }
  cudaMemcpy(simulated.data(), a + 2 * kElements, kBytes, cudaMemcpyDefault);
  if (simulated != direct) return state.SkipWithError("the results differ");
  state.counters["flops"] = 2.0 * kSize * kElements / our_seconds;
  state.counters["vs_openblas"] = their_seconds / our_seconds;
}

void sgemm(benchmark::State& state) {
  compare<float, decltype(scipy_cblas_sgemm)>(state, cublasSgemm, "scipy_cblas_sgemm");
}
void dgemm(benchmark::State& state) {
  compare<double, decltype(scipy_cblas_dgemm)>(state, cublasDgemm, "scipy_cblas_dgemm");
}

BENCHMARK(sgemm)->Iterations(3)->Unit(benchmark::kMillisecond);
BENCHMARK(dgemm)->Iterations(3)->Unit(benchmark::kMillisecond);

}  // namespace
