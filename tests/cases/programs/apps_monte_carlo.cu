// Monte Carlo with cuRAND's device generators: an option price against its formula, an area, and raw streams.
#include <curand_kernel.h>

#include "../common/case.h"

constexpr int kBlocks = 4, kThreads = 64, kPaths = kBlocks * kThreads, kDraws = 64;
constexpr float kSpot = 100, kStrike = 95, kRate = 0.03f, kVolatility = 0.25f;

// Few subsequences, because skipping ahead is slow in XORWOW.
template <class State>
__global__ void seed(State* states) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  curand_init(2718 + 7919ull * t, t % 32 == 0 ? 1 + t / 32 % 3 : 0, t % 64 == 1 ? 5 : 0, &states[t]);
}

template <class State>
__global__ void drawBits(State* states, unsigned* out) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  State state = states[t];
  for (int i = 0; i < 4; ++i) out[i * kPaths + t] = curand(&state);
  states[t] = state;
}

template <class State>
__global__ void priceCall(State* states, float* payoffs) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  State state = states[t];
  float sum = 0;
  for (int i = 0; i < kDraws; ++i) {
    const float price = kSpot * expf(kRate - kVolatility * kVolatility / 2 + kVolatility * curand_normal(&state));
    sum += fmaxf(price - kStrike, 0);
  }
  payoffs[t] = expf(-kRate) * sum / kDraws;
  states[t] = state;
}

__global__ void quarterCircle(unsigned* inside, double* squares) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  curandStatePhilox4_32_10_t state;
  curand_init(31415, t, 0, &state);
  unsigned hits = 0;
  for (int i = 0; i < kDraws / 2; ++i) {
    const uint4 r = curand4(&state);
    hits += (uint64_t(__umulhi(r.x, r.x)) + __umulhi(r.y, r.y) < 1ull << 32) +
            (uint64_t(__umulhi(r.z, r.z)) + __umulhi(r.w, r.w) < 1ull << 32);
  }
  hits = __reduce_add_sync(kFullWarp, hits);
  if (threadIdx.x % 32 == 0) atomicAdd(inside, hits);
  squares[t] = 0;
  for (int i = 0; i < 8; ++i) {
    const double2 normal = curand_normal2_double(&state);
    squares[t] += (normal.x * normal.x + normal.y * normal.y) / 16;
  }
}

template <class T>
void reportMean(const std::string& label, const std::vector<T>& samples, double want, double tolerance) {
  double mean = 0;
  for (T sample : samples) mean += double(sample) / samples.size();
  printClose(label, mean);
  printBits(label, samples);
  verify(label + ".near_formula", std::fabs(mean - want) < tolerance);
}

template <class State>
void runGenerator(const std::string& name) {
  DeviceArray<State> states(kPaths);
  DeviceArray<unsigned> bits(4 * kPaths);
  DeviceArray<float> payoffs(kPaths);
  states.fillBytes(0);
  seed<<<kBlocks, kThreads>>>(states.get());
  drawBits<<<kBlocks, kThreads>>>(states.get(), bits);
  priceCall<<<kBlocks, kThreads>>>(states.get(), payoffs);
  finishKernels();
  printHash(name + ".raw", bits.host());
  const auto normal = [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; };
  const double d = (std::log(kSpot / kStrike) + kRate) / kVolatility + kVolatility / 2;
  reportMean(name + ".price", payoffs.host(), kSpot * normal(d) - kStrike * std::exp(-kRate) * normal(d - kVolatility), 0.7);
}

int main() {
  runGenerator<curandStateXORWOW_t>("xorwow");
  runGenerator<curandStatePhilox4_32_10_t>("philox");
  DeviceArray<unsigned> inside(std::vector<unsigned>{0});
  DeviceArray<double> squares(kPaths);
  quarterCircle<<<kBlocks, kThreads>>>(inside, squares);
  finishKernels();
  printExact("inside", inside.at(0));
  verify("pi.near_formula", std::fabs(4.0 * inside.at(0) / (kPaths * kDraws) - M_PI) < 0.06);
  reportMean("variance", squares.host(), 1, 0.1);
  return exitStatus();
}
