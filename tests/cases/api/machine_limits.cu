// Limits that lie in a kernel's machine code, of which this program has none.
// nvcc: -gencode arch=compute_90,code=compute_90
// check-finds: fault
#include "../common/case.h"

__global__ void many_registers(volatile float* data) {
  float values[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) values[i] = data[i];
#pragma unroll
  for (int i = 0; i < 100; ++i) data[100 + i] = values[i];
}

__global__ void __launch_bounds__(64, 1, 2) small_clusters() {}

__device__ __noinline__ float walk(const volatile float* data, int depth) {
  if (depth == 0) return 0;
  float values[12];
#pragma unroll
  for (int i = 0; i < 12; ++i) values[i] = data[i];
  float result = walk(data, depth - 1);
#pragma unroll
  for (int i = 0; i < 12; ++i) result = result * values[i] + 1;
  return result;
}

__global__ void recurse(float* data, int depth) { data[12] = walk(data, depth); }

void show(const std::string& label) {
  const cudaError_t launched = cudaGetLastError();
  printText(label, cudaGetErrorName(launched != cudaSuccess ? launched : cudaDeviceSynchronize()));
}

int main() {
  float* data;
  cudaMalloc(&data, 800);
  cudaMemset(data, 0, 800);
  for (const int threads : {512, 1024}) {
    many_registers<<<1, threads>>>(data);
    show("registers." + std::to_string(threads));
  }
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, many_registers);
  printExact("registers.largest_block", attributes.maxThreadsPerBlock);

  for (const unsigned blocks : {2, 4}) {
    cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {blocks, 1, 1};
    const cudaLaunchConfig_t config{8, 64, 0, nullptr, &cluster, 1};
    cudaLaunchKernelEx(&config, small_clusters);
    show("cluster." + std::to_string(blocks));
  }

  recurse<<<1, 1>>>(data, 8);
  show("stack.shallow");
  cudaDeviceSetLimit(cudaLimitStackSize, 4096);
  recurse<<<1, 1>>>(data, 40);
  show("stack.raised");
  recurse<<<1, 1>>>(data, 160);
  show("stack.deep");
}
