#pragma once

#include "backend_sim/schedule/schedule.h"

namespace twinwarp::sim {

// Whether a prepared kernel would spend its vector code on gathers and scatters that nothing makes up for: those of
// rows whose lengths differ from lane to lane, of arrays in local memory, or stores in a loop.
bool is_better_as_scalar_code(llvm::Function& kernel, const WarpTarget& target);

}  // namespace twinwarp::sim
