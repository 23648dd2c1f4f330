#pragma once

#include "backend_sim/abi/strand.h"
#include "backend_sim/schedule/vocabulary.h"

namespace twinwarp::sim::schedule::thread {

// Turns the kernel into a ThreadEntry, for any block shape.
ExecutionPlan schedule_threads(LiftedKernel& kernel, bool counts_work);

}  // namespace twinwarp::sim::schedule::thread
