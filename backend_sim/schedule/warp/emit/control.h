#pragma once

#include "backend_sim/schedule/warp/emit/strand_ir.h"
#include "backend_sim/schedule/warp/memory/memory.h"

namespace twinwarp::sim::schedule::warp::emit {

// Emits the kernel's blocks in order, each under the mask of the lanes that have reached it.
void emit_kernel(const BlockOrder& block_order, const WarpTarget& target, Lanes& lanes, memory::Memory& memory,
                 StrandIr& strand);

}  // namespace twinwarp::sim::schedule::warp::emit
