#pragma once

#include "backend_sim/schedule/warp/lanes.h"

namespace twinwarp::sim {

// Emits an instruction that is no mark, phi or terminator: once if it is affine, as a vector if it has such a form,
// and else for each active lane in turn.
void widen(Lanes& lanes, llvm::Instruction& instruction, llvm::Value* mask);

}  // namespace twinwarp::sim
