#pragma once

#include "backend_sim/abi/strand.h"
#include "backend_sim/schedule/vocabulary.h"
#include "backend_sim/schedule/warp/target.h"

namespace twinwarp::sim::schedule::warp::emit {

// Turns the kernel into a WarpEntry, for one block shape. Throws NotVectorizable.
ExecutionPlan schedule_warps(LiftedKernel& kernel, const WarpTarget& target);

}  // namespace twinwarp::sim::schedule::warp::emit
