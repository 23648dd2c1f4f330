#pragma once

#include "backend_sim/device/grid.h"
#include "backend_sim/device/trap.h"

namespace twinwarp::sim {

class Block;

std::string kernel_name(const Grid& grid);

// "PTX line 31, from kernel.cu:7"
std::string describe_line(const Grid& grid, std::uint32_t line);

// Of a block that was stopped because its kernel's time was up.
Fault timed_out(const Grid& grid, const BlockContext& block, std::chrono::duration<double> limit);

// As a report names it.
backend::FindingKind kind_of(const Fault& fault);
bool is_deadlock(const Fault& fault);

// Names the kernel, the block, the thread and the line.
Error to_error(const Fault& fault, const Block& block);

}  // namespace twinwarp::sim
