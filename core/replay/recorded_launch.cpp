#include "core/replay/recorded_launch.h"

namespace twinwarp::internal::replay {
namespace {

Dim3 dim3_of(const capture::ShapeT& shape) { return {shape.x, shape.y, shape.z}; }

}  // namespace

LaunchConfig config_of(const capture::LaunchT& launch) {
  LaunchConfig config{dim3_of(*launch.grid), dim3_of(*launch.block), launch.shared_bytes, launch.is_cooperative};
  if (launch.cluster) config.cluster = dim3_of(*launch.cluster);
  return config;
}

void raise_limits(backend::Backend& device, const capture::LaunchT& launch) {
  for (const auto& [which, value] : {std::pair(backend::Limit::kStackBytes, launch.stack_bytes),
                                     std::pair(backend::Limit::kPendingLaunches, launch.pending_launches)}) {
    if (device.limit(which) < value) device.set_limit(which, value);
  }
}

}  // namespace twinwarp::internal::replay
