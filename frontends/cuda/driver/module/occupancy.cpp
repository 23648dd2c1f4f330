#include <algorithm>
#include <climits>

#include "core/raw/raw.h"
#include "frontends/cuda/driver/module/launch.h"
#include "frontends/cuda/driver/module/module.h"
#include "frontends/cuda/driver/state/attributes.h"

namespace twinwarp::driver::module {
namespace {

Functions::Found function_of(Context& context, CUfunction handle) {
  return Functions::at(function_for(context, handle));
}

int resident_blocks(const Kernel& kernel, Dim3 block, std::size_t shared_bytes) {
  return static_cast<int>(kernel.blocks_per_multiprocessor(block, std::min<std::size_t>(shared_bytes, UINT32_MAX)));
}

}  // namespace
}  // namespace twinwarp::driver::module

using namespace twinwarp::driver;
using namespace twinwarp::driver::module;

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function, int threads,
                                                              size_t shared_bytes, unsigned flags) {
  return in_context([&](Context& context) {
    require(threads > 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    out(blocks) = resident_blocks(function_of(context, function)->kernel, threads, shared_bytes);
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared_bytes) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared_bytes, 0);
}

// Finds the largest block size that maximises the number of resident threads.
CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, CUfunction function,
                                                   CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                                   int max_threads, unsigned flags) {
  return in_context([&](Context& context) {
    require(max_threads >= 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    const twinwarp::Kernel kernel = function_of(context, function)->kernel;
    const int largest =
        std::min<int>(max_threads != 0 ? max_threads : INT_MAX, kernel.resources().max_threads_per_block);
    out(grid) = out(block) = 0;
    for (int aligned = round_up(largest, kWarpSize); aligned > 0; aligned -= kWarpSize) {
      const int size = std::min(aligned, largest);
      const int blocks = resident_blocks(kernel, size, shared_bytes_for ? shared_bytes_for(size) : shared_bytes);
      if (blocks * size > *grid * *block) std::tie(*grid, *block) = std::pair(blocks, size);
    }
    *grid *= static_cast<int>(context.device.limits().multiprocessors);
  });
}

CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction function,
                                          CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes, int max_threads) {
  return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, shared_bytes_for, shared_bytes, max_threads,
                                                   0);
}

// As on a GPU, this does not count the reserved shared memory per block.
CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, CUfunction function, int blocks, int threads) {
  return in_context([&](Context& context) {
    constexpr std::uint32_t kGranularity = 128;
    const twinwarp::Kernel kernel = function_of(context, function)->kernel;
    require(blocks > 0 && threads > 0 && blocks <= resident_blocks(kernel, threads, 0));
    const twinwarp::KernelResources resources = kernel.resources();
    const std::uint32_t share =
        context.device.limits().shared_bytes_per_multiprocessor / blocks / kGranularity * kGranularity;
    out(bytes) = std::min(share - resources.static_shared_bytes, resources.max_dynamic_shared_bytes);
  });
}

// An upper bound: a GPU's result also depends on how its SMs are grouped into GPCs, which varies from chip to chip.
CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction handle, const CUlaunchConfig* given) {
  return in_context([&](Context& context) {
    const auto function = function_of(context, handle);
    twinwarp::LaunchConfig config = config_of(out(given));
    if (!config.cluster) config.cluster = required_cluster(*function);
    twinwarp::internal::raw::check_launch(function->kernel, config);
    out(clusters) = function->kernel.max_cooperative_blocks(config.block, config.shared_bytes) /
                    config.cluster.value_or(twinwarp::Dim3()).volume();
  });
}

CUresult cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction handle, const CUlaunchConfig* given) {
  return in_context([&](Context& context) {
    const auto function = function_of(context, handle);
    require(given != nullptr);
    const int max_size = function->settings[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED] != 0 ? 16 : 8;
    const int has_clusters = attribute_of(context.ordinal, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH);
    out(blocks) = required_cluster(*function).value_or(twinwarp::Dim3(max_size * has_clusters)).volume();
  });
}
