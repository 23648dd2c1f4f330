// Division of the lanes' integers, of up to 32 bits. No host has an instruction for it.
#pragma once

#include "backend_sim/schedule/warp/lanes.h"

namespace twinwarp::sim {

// Of a lifted division or remainder. The lanes that divide by 0, or overflow, get any value.
llvm::Value* divide_lanes(Lanes& lanes, const llvm::Instruction& division);

}  // namespace twinwarp::sim
