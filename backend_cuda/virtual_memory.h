#pragma once

#include "backend/virtual_memory.h"

namespace twinwarp::cuda {

backend::VirtualMemory& virtual_memory();

}  // namespace twinwarp::cuda
