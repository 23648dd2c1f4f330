#pragma once

#include <span>
#include "backend_sim/lift/instrumenter.h"

namespace twinwarp::sim::lift::kernel {

// Emits the body of one function of the program. Throws Error for an instruction that the simulator cannot run.
void lift_function(const Program& program, const ptx::Function& source,
                   std::span<const Instrumenter::HooksFactory> instrumenters, bool notes_loops);

}  // namespace twinwarp::sim::lift::kernel
