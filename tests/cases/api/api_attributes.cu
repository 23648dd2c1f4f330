// What a program asks before it launches: device limits, function attributes, occupancy, and large shared memory.
#include "../common/case.h"

constexpr int kLargeWords = 40 * 1024;  // 160 KiB, which needs opting in

__global__ void __launch_bounds__(256) reverseStatic(int* data) {
  __shared__ int staged[256];
  staged[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = staged[255 - threadIdx.x];
}

// The bounds keep registers from limiting occupancy.
__global__ void __launch_bounds__(1024, 2) reverseDynamic(int* data, int count) {
  extern __shared__ int staged[];
  for (int i = threadIdx.x; i < count; i += blockDim.x) staged[i] = data[i];
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += blockDim.x) data[i] = staged[count - 1 - i];
}

struct LargeArgument {
  int values[3000];  // past the old limit of 4 KiB
};

__global__ void sumArgument(const __grid_constant__ LargeArgument argument, int* total) {
  for (int i = threadIdx.x; i < 3000; i += blockDim.x) atomicAdd(total, argument.values[i]);
}

void deviceLimits() {
  cudaDeviceProp device;
  CHECK(cudaGetDeviceProperties(&device, 0));
  const auto limit = [](const char* name, long long property, cudaDeviceAttr attribute) {
    int value;
    CHECK(cudaDeviceGetAttribute(&value, attribute, 0));
    reportValue(std::string("device.") + name, value, property);
  };
  limit("major", device.major, cudaDevAttrComputeCapabilityMajor);
  limit("minor", device.minor, cudaDevAttrComputeCapabilityMinor);
  limit("warp", device.warpSize, cudaDevAttrWarpSize);
  limit("block_threads", device.maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock);
  limit("block_z", device.maxThreadsDim[2], cudaDevAttrMaxBlockDimZ);
  limit("grid_x", device.maxGridSize[0], cudaDevAttrMaxGridDimX);
  limit("grid_y", device.maxGridSize[1], cudaDevAttrMaxGridDimY);
  limit("block_shared", device.sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock);
  limit("block_shared_opt_in", device.sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  limit("block_shared_reserved", device.reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock);
  limit("block_registers", device.regsPerBlock, cudaDevAttrMaxRegistersPerBlock);
  limit("sm_shared", device.sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  limit("sm_threads", device.maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor);
  limit("sm_blocks", device.maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor);
  limit("constant", device.totalConstMem, cudaDevAttrTotalConstantMemory);
  limit("unified_addressing", device.unifiedAddressing, cudaDevAttrUnifiedAddressing);
  limit("managed", device.managedMemory, cudaDevAttrManagedMemory);
  limit("cooperative", device.cooperativeLaunch, cudaDevAttrCooperativeLaunch);
  limit("pools", device.memoryPoolsSupported, cudaDevAttrMemoryPoolsSupported);
  size_t free, total;
  CHECK(cudaMemGetInfo(&free, &total));
  verify("device.plausible", free > 0 && free <= total && device.multiProcessorCount > 0 && device.name[0]);
}

void printOccupancy(int threads, size_t shared) {
  int blocks;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverseDynamic, threads, shared));
  printExact("occupancy." + std::to_string(threads) + "." + std::to_string(shared), blocks);
}

int main() {
  deviceLimits();
  cudaFuncAttributes attributes;
  CHECK(cudaFuncGetAttributes(&attributes, reverseStatic));
  printExact("function.shared", attributes.sharedSizeBytes);
  printExact("function.dynamic_shared", attributes.maxDynamicSharedSizeBytes);
  printExact("function.threads", attributes.maxThreadsPerBlock);
  printExact("function.ptx_version", attributes.ptxVersion);
  verify("function.has_registers", attributes.numRegs > 0 && attributes.numRegs < 256);

  for (int threads : {1, 96, 100, 700, 1024}) printOccupancy(threads, 0);
  for (size_t shared : {7000, 19 * 1024, 48 * 1024, 49 * 1024}) printOccupancy(64, shared);
  int grid, block;
  CHECK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, reverseDynamic));
  printExact("suggested_block", block);
  CHECK(cudaFuncSetAttribute(reverseDynamic, cudaFuncAttributeMaxDynamicSharedMemorySize, kLargeWords * sizeof(int)));
  CHECK(cudaFuncSetCacheConfig(reverseStatic, cudaFuncCachePreferShared));
  printOccupancy(64, kLargeWords * sizeof(int));

  auto want = Random(25).integers<int>(kLargeWords, -9999, 9999);
  DeviceArray<int> data(want), total(std::vector<int>{0});
  const cudaLaunchConfig_t config{1, static_cast<unsigned>(block), data.bytes()};
  CHECK(cudaLaunchKernelEx(&config, reverseDynamic, data.get(), kLargeWords));
  int* pointer = data;
  void* arguments[] = {&pointer};
  CHECK(cudaLaunchKernel(reverseStatic, 1, 256, arguments));
  finishKernels();
  std::reverse(want.begin(), want.end());
  std::reverse(want.begin(), want.begin() + 256);
  reportEqual("reversed", data.host(), want);

  LargeArgument argument;
  int sum = 0;
  for (int i = 0; i < 3000; ++i) sum += argument.values[i] = want[i];
  sumArgument<<<1, 64>>>(argument, total);
  finishKernels();
  reportValue("large_argument", total.at(0), sum);
  return exitStatus();
}
