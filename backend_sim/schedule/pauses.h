// A GPU's warps leave a barrier together, so all have read a block reduction's result long before one of them writes
// its cell again, even with no barrier between. Strands run in turn, so each pauses there until the others catch up.
#pragma once

#include <span>

namespace llvm {
class Function;
}

namespace twinwarp::sim {

// Puts a pause between a read of shared memory and a later write with no barrier between. `functions` are all that
// the kernel still runs.
void add_pauses(std::span<llvm::Function* const> functions);

}  // namespace twinwarp::sim
