// The common collectives as vector code, for when all of their members are in one strand.
#pragma once

#include "backend_sim/schedule/warp/lanes.h"

namespace twinwarp::sim::schedule::warp::emit {

// The collective's results when its members are exactly the lanes of `mask`: scalars if they are uniform, and otherwise
// vectors.
Lanes::Values exchange(Lanes& lanes, const CollectiveCall& collective, llvm::Value* mask, cpu::VectorUnit unit);

}  // namespace twinwarp::sim::schedule::warp::emit
