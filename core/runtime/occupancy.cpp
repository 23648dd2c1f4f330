#include "core/runtime/occupancy.h"

#include <cuda_occupancy.h>
#include <fmt/format.h>

#include "core/runtime/module_state.h"

namespace twinwarp {
namespace internal {
namespace {

constexpr std::uint32_t kWarpSize = 32;

cudaOccDeviceProp properties_of(const DeviceLimits& limits) {
  cudaOccDeviceProp device;
  device.computeMajor = limits.compute_capability / 10;
  device.computeMinor = limits.compute_capability % 10;
  device.maxThreadsPerBlock = limits.max_threads_per_block;
  device.maxThreadsPerMultiprocessor = limits.max_threads_per_multiprocessor;
  device.regsPerBlock = limits.registers_per_block;
  device.regsPerMultiprocessor = limits.registers_per_multiprocessor;
  device.warpSize = kWarpSize;
  device.sharedMemPerBlock = limits.shared_bytes_per_block;
  device.sharedMemPerMultiprocessor = limits.shared_bytes_per_multiprocessor;
  device.numSms = limits.multiprocessors;
  device.sharedMemPerBlockOptin = limits.shared_bytes_per_block_opt_in;
  device.reservedSharedMemPerBlock = limits.reserved_shared_bytes_per_block;
  return device;
}

}  // namespace

std::uint32_t resident_blocks(const DeviceLimits& limits, const KernelResources& kernel, std::uint64_t threads,
                              std::uint32_t shared_bytes, int carveout) {
  if (threads == 0 || threads > kernel.max_threads_per_block || shared_bytes > kernel.max_dynamic_shared_bytes)
    return 0;
  // A damaged cubin may state any figure, and NVIDIA's arithmetic would overflow.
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

  const cudaOccDeviceProp device = properties_of(limits);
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

std::uint32_t largest_block(const DeviceLimits& limits, std::uint32_t registers) {
  const KernelResources kernel{{.registers = registers}, 0, limits.max_threads_per_block};
  std::uint32_t threads = limits.max_threads_per_block;
  while (threads > kWarpSize && resident_blocks(limits, kernel, threads, 0) == 0) threads -= kWarpSize;
  return threads;
}

}  // namespace internal

std::uint32_t Kernel::blocks_per_multiprocessor(Dim3 block, std::uint32_t shared_bytes) const {
  return internal::resident_blocks(state_->device.backend->limits(), resources(), block.volume(), shared_bytes,
                                   state_->carveout);
}

std::uint32_t Kernel::best_block_size(std::uint32_t shared_bytes) const {
  using internal::kWarpSize;
  if (const auto& required = info().required_block) return required->volume();
  const std::uint32_t largest = resources().max_threads_per_block;
  std::uint32_t best = largest, most_threads = 0;
  for (std::uint32_t warps = (largest + kWarpSize - 1) / kWarpSize; warps > 0; --warps) {
    const std::uint32_t size = std::min(largest, warps * kWarpSize);
    const std::uint32_t threads = size * blocks_per_multiprocessor(size, shared_bytes);
    if (threads > most_threads) std::tie(best, most_threads) = std::pair(size, threads);
  }
  return best;
}

std::uint32_t Kernel::max_cooperative_blocks(Dim3 block, std::uint32_t shared_bytes) const {
  return blocks_per_multiprocessor(block, shared_bytes) * state_->device.backend->limits().multiprocessors;
}

}  // namespace twinwarp
