#pragma once

#include "backend_sim/schedule/vocabulary.h"
#include "backend_sim/schedule/warp/target.h"

namespace twinwarp::sim::schedule::warp {

// Inlines and specialises a lifted kernel for one block shape, in the form that the warp schedule's analyses expect:
// each wait ends its basic block, and each polling loop has a yield. Throws NotVectorizable.
void prepare_for_warps(LiftedKernel& lifted, const WarpTarget& target);

}  // namespace twinwarp::sim::schedule::warp
