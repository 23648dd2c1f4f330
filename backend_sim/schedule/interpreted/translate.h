// The warp schedule's first code: lifted IR becomes bytecode, function by function, with no call inlined.
#pragma once

#include "backend_sim/bytecode/program.h"
#include "backend_sim/schedule/vocabulary.h"

namespace twinwarp::sim::schedule::interpreted {

// The kernel must not recurse. Throws NotVectorizable.
ExecutionPlan translate(LiftedKernel& kernel, bytecode::Program& program);

}  // namespace twinwarp::sim::schedule::interpreted
