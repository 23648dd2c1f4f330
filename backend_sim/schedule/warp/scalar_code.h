#pragma once

#include "backend_sim/schedule/vocabulary.h"
#include "backend_sim/schedule/warp/target.h"

namespace twinwarp::sim::schedule::warp {

// Whether gathers and scatters would dominate a prepared kernel's vector code. That happens with rows whose length
// varies between lanes, with arrays in local memory, and with scattered stores in a loop.
bool is_better_as_scalar_code(llvm::Function& kernel, const WarpTarget& target);

}  // namespace twinwarp::sim::schedule::warp
