// NVIDIA's own occupancy calculation, which needs no GPU.
#pragma once

#include "twinwarp/module.h"

namespace twinwarp::internal {

std::uint32_t resident_blocks(const DeviceLimits& limits, const KernelResources& kernel, std::uint64_t threads,
                              std::uint32_t shared_bytes, int carveout = -1);

// The largest block for which the device has registers.
std::uint32_t largest_block(const DeviceLimits& limits, std::uint32_t registers);

}  // namespace twinwarp::internal
