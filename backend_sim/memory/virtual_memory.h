#pragma once

#include "core/backend_api/virtual_memory.h"

namespace twinwarp::sim::memory {

// Returns the process's one instance, which keeps the `device_bytes` of the first call.
backend::VirtualMemory& virtual_memory(std::uint64_t device_bytes);

}  // namespace twinwarp::sim::memory
