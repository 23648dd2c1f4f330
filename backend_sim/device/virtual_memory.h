#pragma once

#include "core/backend_api/virtual_memory.h"

namespace twinwarp::sim {

// There is one for the process, which keeps the size that it is first given.
backend::VirtualMemory& virtual_memory(std::uint64_t device_bytes);

}  // namespace twinwarp::sim
