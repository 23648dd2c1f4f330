#pragma once

#include "backend_sim/schedule/warp/lanes.h"

namespace twinwarp::sim::schedule::warp::emit {

// Emits an instruction other than a mark, phi or terminator: once if it is affine, as a vector if it has a vector form,
// and otherwise for each active lane in turn.
void widen(Lanes& lanes, llvm::Instruction& instruction, llvm::Value* mask);

}  // namespace twinwarp::sim::schedule::warp::emit
