// recursion DEPTH: each call takes 64 bytes of a GPU's stack, or 56 with -rdc=true.
#include <cstdio>
#include <cstdlib>

__device__ __noinline__ float walk(const float* data, int depth) {
  if (depth == 0) return 0;
  float values[12];
#pragma unroll
  for (int i = 0; i < 12; ++i) values[i] = static_cast<const volatile float*>(data)[i];
  float result = walk(data, depth - 1);
#pragma unroll
  for (int i = 0; i < 12; ++i) result = result * values[i] + 1;
  return result;
}

__global__ void recurse(float* data, int depth) { data[12] = walk(data, depth); }

int main(int /*argc*/, char** argv) {
  float* data;
  cudaMalloc(&data, 64);
  cudaMemset(data, 0, 64);
  recurse<<<1, 1>>>(data, std::atoi(argv[1]));
  std::printf("%s", cudaGetErrorName(cudaDeviceSynchronize()));
}
