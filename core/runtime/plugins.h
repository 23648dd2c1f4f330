#pragma once

#include "core/backend_api/backend.h"
#include "twinwarp/device.h"

namespace twinwarp::internal {

// Loaded on first use, and never unloaded.
backend::Plugin& plugin_for(Backend backend);

// Which of the simulator's models TWINWARP_SIM_MODEL names; by default the first.
std::size_t simulated_model(const std::vector<DeviceLimits>& models);
// What TWINWARP_SIM_MEMORY_MB gives a simulated device, in bytes.
std::optional<std::uint64_t> simulated_memory();

}  // namespace twinwarp::internal
