#pragma once

#include "core/backend_api/backend.h"
#include "twinwarp/device.h"

namespace twinwarp::internal::plugins {

// A plugin is loaded on first use, and never unloaded.
backend::Plugin& plugin_for(Backend backend);

// Returns the model that TWINWARP_SIM_MODEL selects, or else the automatic one. `settles` fixes that for the process.
backend::SimulatedModel selected_model(backend::Plugin& simulator, bool settles = false);
// Returns TWINWARP_SIM_MEMORY_MB, in bytes.
std::optional<std::uint64_t> simulated_memory();
// Returns TWINWARP_DEBUG.
bool is_debugged();
// Returns TWINWARP_PERF_MAP, or else whether `perf` has started this process.
bool is_under_perf();

}  // namespace twinwarp::internal::plugins
