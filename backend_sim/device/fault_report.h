#pragma once

#include "device/grid.h"
#include "device/trap.h"

namespace twinwarp::sim {

// Names the kernel, the block and the thread.
Error to_error(const Fault& fault, const Grid& grid, const BlockContext& block);

}  // namespace twinwarp::sim
