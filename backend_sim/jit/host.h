// All that the simulator knows of the host's instruction set.
#pragma once

#include <string>

#include "backend_sim/schedule/schedule.h"

namespace twinwarp::sim {

VectorUnit host_vector_unit();

// For LLVM's "target-features", beyond those that it detects.
std::string host_tuning();

}  // namespace twinwarp::sim
