#pragma once

#include "backend_sim/schedule/schedule.h"

namespace twinwarp::sim {

// Makes a lifted kernel into the one function, for one block shape, that the warp schedule's analyses expect: each
// wait ends its block, and each loop that polls has a yield. Throws NotVectorizable.
void prepare_for_warps(LiftedKernel& lifted, const WarpTarget& target);

}  // namespace twinwarp::sim
