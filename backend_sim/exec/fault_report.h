#pragma once

#include <chrono>

#include "backend_sim/abi/fault.h"
#include "backend_sim/exec/grid.h"

namespace twinwarp::sim::exec {

std::string kernel_name(const Grid& grid);

// "PTX line 31, from kernel.cu:7"
std::string describe_line(const Grid& grid, std::uint32_t line);

// The fault of a block whose kernel has timed out.
Fault timed_out(const Grid& grid, unsigned loop_line, std::chrono::duration<double> limit);

// `lines` are those of the fault and of the calls that led to it. Any may be 0.
Error to_error(const Fault& fault, const Grid& grid, const BlockContext& block, std::vector<unsigned> lines);

}  // namespace twinwarp::sim::exec
