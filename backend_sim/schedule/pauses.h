// A GPU's warps leave a barrier together, so all of them read a block reduction's result long before one overwrites it,
// even with no barrier between. Strands run in turn, so each pauses there until the others catch up.
#pragma once

#include <span>

namespace llvm {
class Function;
}

namespace twinwarp::sim::schedule {

// Inserts a pause between a shared-memory read and a later write with no barrier between. `functions` must be all that
// the kernel can still call.
void add_pauses(std::span<llvm::Function* const> functions);

}  // namespace twinwarp::sim::schedule
