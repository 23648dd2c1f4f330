// What the lifter hands to a schedule. ir/marks.h describes its IR.
#pragma once

#include "backend_sim/ir/natives.h"

namespace twinwarp::sim::ir {

struct LiftedKernel {
  llvm::Function* entry;  // `void(ptr)`. Every function that it calls has internal linkage.
  Natives natives;
};

}  // namespace twinwarp::sim::ir
