// Labels are numbered from one, and the kernel asserts that they are numbered from zero.
// expect: assert
#include <cassert>

constexpr int kSamples = 64, kClasses = 10;

__global__ void countLabels(const int* labels, int classes, int* counts) {
  const int label = labels[threadIdx.x];
  assert(label >= 0 && label < classes);  // fault
  atomicAdd(&counts[label], 1);
}

int main() {
  int host[kSamples];
  for (int i = 0; i < kSamples; ++i) host[i] = i % kClasses + 1;
  int *labels, *counts;
  cudaMalloc(&labels, sizeof host);
  cudaMalloc(&counts, kClasses * sizeof(int));
  cudaMemcpy(labels, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(counts, 0, kClasses * sizeof(int));
  countLabels<<<1, kSamples>>>(labels, kClasses, counts);
  cudaDeviceSynchronize();
  cudaFree(labels);
  cudaFree(counts);
  return 0;
}
