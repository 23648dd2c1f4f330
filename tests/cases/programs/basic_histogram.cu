// Histograms and running statistics: each kind of atomic, in shared and in global memory, under contention.
#include <climits>

#include "../common/case.h"

constexpr int kCount = 30011, kBins = 256;

__global__ void histogram(const unsigned char* bytes, unsigned* bins) {
  __shared__ unsigned local[kBins];
  for (int bin = threadIdx.x; bin < kBins; bin += blockDim.x) local[bin] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kCount; i += gridDim.x * blockDim.x) atomicAdd(&local[bytes[i]], 1);
  __syncthreads();
  for (int bin = threadIdx.x; bin < kBins; bin += blockDim.x)
    if (local[bin]) atomicAdd(&bins[bin], local[bin]);
}

struct Statistics {
  unsigned long long largestWithIndex = 0, exchangedSum = 0;
  double wideSum = 0;
  float quarterSum = 0;
  int smallest = INT_MAX, largest = INT_MIN, remaining = kCount, lastExchanged = 0;
  unsigned anyBits = 0, allBits = ~0u, parity = 0, wrappingUp = 0, wrappingDown = 0, oddProduct = 1;
};

__device__ void atomicMultiply(unsigned* target, unsigned factor) {
  unsigned seen = 1, assumed;
  do {
    assumed = seen;
    seen = atomicCAS(target, assumed, assumed * factor);
  } while (seen != assumed);
}

// The float sums are of small multiples of 1/4, so they are exact in any order.
__global__ void gather(const int* values, Statistics* s) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= kCount) return;
  const int value = values[i];
  atomicMin(&s->smallest, value - 40000);
  atomicMax(&s->largest, value);
  atomicMax(&s->largestWithIndex, static_cast<unsigned long long>(value) << 32 | i);
  atomicSub(&s->remaining, value & 1);
  atomicOr(&s->anyBits, value);
  atomicAnd(&s->allBits, value | 0x505u);
  atomicXor(&s->parity, value);
  atomicInc(&s->wrappingUp, 999);
  atomicDec(&s->wrappingDown, 999);
  atomicAdd(&s->quarterSum, (value & 15) * 0.25f);
  atomicAdd(&s->wideSum, value * 0.25);
  atomicAdd(&s->exchangedSum, static_cast<unsigned long long>(atomicExch(&s->lastExchanged, value)));
  if (i % 101 == 0) atomicMultiply(&s->oddProduct, value | 1);
}

// Each element takes a ticket in its bin, so the slots hold a permutation.
__global__ void scatter(const unsigned char* bytes, unsigned* nextSlot, unsigned char* sorted) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) sorted[atomicAdd(&nextSlot[bytes[i]], 1)] = bytes[i];
}

void countingSort(Random& random) {
  std::vector<unsigned char> bytes(kCount);
  std::vector<unsigned> want(kBins), starts(kBins);
  for (auto& byte : bytes) {
    const unsigned spread = 1 + random.below(kBins);
    ++want[byte = random.below(spread)];
  }
  DeviceArray<unsigned char> dBytes(bytes), sorted(kCount);
  DeviceArray<unsigned> bins(kBins);
  bins.fillBytes(0);
  histogram<<<13, 200>>>(dBytes, bins);
  finishKernels();
  reportEqual("histogram", bins.host(), want);

  for (int bin = 1; bin < kBins; ++bin) starts[bin] = starts[bin - 1] + want[bin - 1];
  bins.upload(starts);
  scatter<<<ceilDiv(kCount, 256), 256>>>(dBytes, bins, sorted);
  finishKernels();
  std::sort(bytes.begin(), bytes.end());
  reportEqual("counting_sort", sorted.host(), bytes);
}

void statistics(Random& random) {
  const auto values = random.integers<int>(kCount, 0, 99999);
  DeviceArray<int> dValues(values);
  DeviceArray<Statistics> dStatistics(std::vector<Statistics>(1));
  gather<<<ceilDiv(kCount, 128), 128>>>(dValues, dStatistics);
  finishKernels();

  Statistics want;
  long long sum = 0, lowSum = 0;
  for (int i = 0; i < kCount; ++i) {
    const int value = values[i];
    want.smallest = std::min(want.smallest, value - 40000);
    want.largestWithIndex = std::max(want.largestWithIndex, static_cast<unsigned long long>(value) << 32 | i);
    want.remaining -= value & 1;
    want.anyBits |= value;
    want.allBits &= value | 0x505u;
    want.parity ^= value;
    if (i % 101 == 0) want.oddProduct *= value | 1;
    sum += value;
    lowSum += value & 15;
  }
  const Statistics got = dStatistics.at(0);
  reportValue("min", got.smallest, want.smallest);
  reportValue("max", got.largest, want.largestWithIndex >> 32);
  reportValue("max64", got.largestWithIndex, want.largestWithIndex);
  reportValue("sub", got.remaining, want.remaining);
  reportValue("or", got.anyBits, want.anyBits);
  reportValue("and", got.allBits, want.allBits);
  reportValue("xor", got.parity, want.parity);
  reportValue("inc", got.wrappingUp, kCount % 1000);
  reportValue("dec", got.wrappingDown, 1000 - kCount % 1000);
  reportValue("add_f32", got.quarterSum * 4, lowSum);
  reportValue("add_f64", got.wideSum * 4, sum);
  reportValue("exch", got.exchangedSum + got.lastExchanged, sum);
  reportValue("cas", got.oddProduct, want.oddProduct);
}

int main() {
  Random random(4);
  countingSort(random);
  statistics(random);
  return exitStatus();
}
