// The validation of a launch configuration, for launches from the host and from a kernel.
#pragma once

#include <algorithm>
#include <optional>

#include "core/backend_api/backend.h"

namespace twinwarp::backend {

// What one kernel allows, within the device's limits.
struct KernelLimits {
  std::optional<Dim3> required_block;
  std::optional<std::uint32_t> max_threads_per_block;
  std::uint32_t max_dynamic_shared_bytes = 0;
};

// In the order in which they are checked.
enum class LaunchViolation { kGridSize, kBlockSize, kRequiredBlock, kLaunchBounds, kSharedMemory };

// Whether each axis is from 1 to that of `max`.
constexpr bool is_within(Dim3 shape, Dim3 max) {
  return shape.x != 0 && shape.y != 0 && shape.z != 0 && shape.x <= max.x && shape.y <= max.y && shape.z <= max.z;
}

// Returns what the kernel's static shared memory leaves of `total`.
inline std::uint32_t dynamic_shared_limit(std::uint32_t total, const KernelTraits& traits) {
  return total - std::min(total, traits.use.static_shared_bytes);
}

// The size of the packed parameters.
inline std::size_t parameter_bytes(const KernelTraits& traits) {
  return traits.parameters.empty() ? 0 : traits.parameters.back().offset + traits.parameters.back().size;
}

// Returns the first limit that `config` breaks. Registers, clusters and cooperative launches are the caller's to check.
inline std::optional<LaunchViolation> find_violation(const LaunchConfig& config, const KernelLimits& kernel,
                                                     const DeviceLimits& device) {
  using enum LaunchViolation;
  const std::uint64_t threads = config.block.volume();
  if (!is_within(config.grid, device.max_grid)) return kGridSize;
  if (!is_within(config.block, device.max_block) || threads > device.max_threads_per_block) return kBlockSize;
  if (config.block != kernel.required_block.value_or(config.block)) return kRequiredBlock;
  if (threads > kernel.max_threads_per_block.value_or(device.max_threads_per_block)) return kLaunchBounds;
  if (config.shared_bytes > kernel.max_dynamic_shared_bytes) return kSharedMemory;
  return std::nullopt;
}

}  // namespace twinwarp::backend
