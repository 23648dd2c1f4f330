#pragma once

#include "backend_sim/schedule/warp/memory.h"
#include "backend_sim/schedule/warp/strand_ir.h"

namespace twinwarp::sim {

// Emits the kernel's blocks in the order of `flow`, each under the mask of the lanes that have reached it.
void emit_kernel(const Flow& flow, const WarpTarget& target, Lanes& lanes, Memory& memory, StrandIr& strand);

}  // namespace twinwarp::sim
