// A matrix-vector product whose result overwrites its vector, as in llama.cpp's fused kernels. It is a race, and a GPU
// forgives it.
// check-finds: race
// check-changes-results: the checks let the race happen
#include "../common/case.h"

constexpr int kColumns = 576, kThreads = 64;

__global__ void multiply(const float* __restrict__ matrix, const float* __restrict__ vector, float* __restrict__ result) {
  __shared__ float sums[kThreads];
  float sum = 0;
  for (int i = threadIdx.x; i < kColumns; i += kThreads) sum += matrix[blockIdx.x * kColumns + i] * vector[i];
  sums[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int i = 1; i < kThreads; ++i) sum += sums[i];
  result[blockIdx.x] = sum;
}

// The bounds of one array are two parameters, so the kernel could tell a copy from it.
__global__ void countBelow(const float* __restrict__ begin, const float* end, float* __restrict__ results) {
  int count = 0;
  for (const float* at = begin; at < end; ++at) count += *at < blockIdx.x;
  results[kColumns + blockIdx.x] = count;
}

// Each pointer is the end of an allocation, which may be where the next one starts.
__global__ void copyLast(const float* __restrict__ end, float* __restrict__ sameEnd) { sameEnd[-2 - int(blockIdx.x)] = end[-1]; }

int main() {
  constexpr int kRows = 128;
  Random rng(5);
  DeviceArray<float> matrix(rng.integers<float>(kRows * kColumns, -3, 3)), buffer(rng.integers<float>(1024, -3, 3));
  multiply<<<kRows, kThreads>>>(matrix, buffer + 64, buffer + 64);
  printHash("in_place", buffer.host());
  countBelow<<<4, 1>>>(buffer, buffer + kColumns, buffer);
  printHash("bounded", buffer.host());
  DeviceArray<float> first(rng.integers<float>(128, 1, 9)), second(rng.integers<float>(128, 11, 19));
  copyLast<<<4, 1>>>(first + 128, first + 128);
  printHash("from_the_end", first.host());
  finishKernels();
}
