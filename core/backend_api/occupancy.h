// Occupancy, by NVIDIA's header-only calculator, which needs no GPU.
#pragma once

#include <cuda_occupancy.h>
#include <fmt/core.h>

#include "support/round_up.h"
#include "twinwarp/error.h"
#include "twinwarp/types.h"

namespace twinwarp::backend {

constexpr std::uint32_t kThreadsPerWarp = 32, kMaxRegistersPerThread = 255;

// What a kernel contributes to its occupancy.
struct KernelFootprint : ResourceUse {
  std::uint32_t max_dynamic_shared_bytes = 0;
  std::uint32_t max_threads_per_block = 0;
};

inline cudaOccDeviceProp occupancy_properties(const DeviceLimits& limits) {
  cudaOccDeviceProp device;
  device.computeMajor = limits.compute_capability / 10;
  device.computeMinor = limits.compute_capability % 10;
  device.maxThreadsPerBlock = limits.max_threads_per_block;
  device.maxThreadsPerMultiprocessor = limits.max_threads_per_multiprocessor;
  device.regsPerBlock = limits.registers_per_block;
  device.regsPerMultiprocessor = limits.registers_per_multiprocessor;
  device.warpSize = kThreadsPerWarp;
  device.sharedMemPerBlock = limits.shared_bytes_per_block;
  device.sharedMemPerMultiprocessor = limits.shared_bytes_per_multiprocessor;
  device.numSms = limits.multiprocessors;
  device.sharedMemPerBlockOptin = limits.shared_bytes_per_block_opt_in;
  device.reservedSharedMemPerBlock = limits.reserved_shared_bytes_per_block;
  return device;
}

// Returns how many blocks fit on one multiprocessor at once. `carveout` is a percentage, or -1 for no preference.
inline std::uint32_t resident_blocks(const DeviceLimits& limits, const KernelFootprint& kernel, std::uint64_t threads,
                                     std::uint32_t shared_bytes, int carveout = -1) {
  if (threads == 0 || threads > kernel.max_threads_per_block || shared_bytes > kernel.max_dynamic_shared_bytes)
    return 0;
  // A damaged cubin may state any value, and NVIDIA's arithmetic would overflow.
  if (kernel.registers > limits.registers_per_block ||
      kernel.static_shared_bytes > limits.shared_bytes_per_multiprocessor)
    return 0;
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = kernel.max_threads_per_block;
  function.numRegs = kernel.registers;
  function.sharedSizeBytes = kernel.static_shared_bytes;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = kernel.max_dynamic_shared_bytes;
  function.numBlockBarriers = 1;

  const cudaOccDeviceProp device = occupancy_properties(limits);
  cudaOccDeviceState state;
  state.carveoutConfig = carveout;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, static_cast<int>(threads),
                                              shared_bytes) != CUDA_OCC_SUCCESS) {
    throw Error({.code = Code::kNotSupported,
                 .cause = fmt::format("the occupancy rules of sm_{} are not known", limits.compute_capability),
                 .remedy = "Build twinwarp with a newer CUDA toolkit."});
  }
  return result.activeBlocksPerMultiprocessor;
}

// Returns the largest block size for which the device has enough registers.
inline std::uint32_t largest_block(const DeviceLimits& limits, std::uint32_t registers) {
  const KernelFootprint kernel{{.registers = registers}, 0, limits.max_threads_per_block};
  std::uint32_t threads = limits.max_threads_per_block;
  while (threads > kThreadsPerWarp && resident_blocks(limits, kernel, threads, 0) == 0) threads -= kThreadsPerWarp;
  return threads;
}

// Returns the most registers per thread with which `warps` warps fit in a file of `registers`. Each quarter of a
// multiprocessor has a quarter of the file, and allocates it in units of 8 per thread.
constexpr std::uint32_t register_budget(std::uint32_t registers, std::uint64_t warps) {
  constexpr std::uint32_t kQuarters = 4, kUnit = 8;
  return static_cast<std::uint32_t>(registers / (round_up(warps, kQuarters) * kThreadsPerWarp) / kUnit * kUnit);
}

}  // namespace twinwarp::backend
