// Vector division of integers of up to 32 bits, for which no host has an instruction.
#pragma once

#include "backend_sim/schedule/warp/lanes.h"

namespace twinwarp::sim::schedule::warp::emit {

// Widens a division or a remainder. A lane that divides by 0, or overflows, gets an unspecified value.
llvm::Value* divide_lanes(Lanes& lanes, const llvm::Instruction& division);

}  // namespace twinwarp::sim::schedule::warp::emit
