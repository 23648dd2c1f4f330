#pragma once

#include "core/backend_api/virtual_memory.h"

namespace twinwarp::cuda::memory {

backend::VirtualMemory& virtual_memory();

}  // namespace twinwarp::cuda::memory
