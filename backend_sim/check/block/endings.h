// The findings at a block's end.
#pragma once

#include "backend_sim/abi/fault.h"
#include "backend_sim/check/block/bounds.h"

namespace twinwarp::sim::check {

// The next block gets its shared memory, so whatever else uses that must be known to have finished.
void check_exit(BlockState& block);

// Turns the fault that ends a launch into a finding, after the launch's others.
void report_fault(BlockState& block, const Bounds& bounds, const Fault& fault, std::span<const std::uint32_t> threads);

}  // namespace twinwarp::sim::check
