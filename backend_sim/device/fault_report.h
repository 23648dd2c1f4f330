#pragma once

#include "device/grid.h"
#include "device/trap.h"

namespace twinwarp::sim {

std::string kernel_name(const Grid& grid);

// Of a block that was stopped because its kernel's time was up.
Fault timed_out(const Grid& grid, const BlockContext& block, std::chrono::duration<double> limit);

// As a report names it.
std::string_view kind_of(const Fault& fault);

// Names the kernel, the block and the thread.
Error to_error(const Fault& fault, const Grid& grid, const BlockContext& block);

}  // namespace twinwarp::sim
