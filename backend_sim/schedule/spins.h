// Spin loops: loops that may be waiting for another thread's write. The device decides at run time whether one is
// stuck.
#pragma once

#include <span>
#include "backend_sim/schedule/vocabulary.h"

namespace llvm {
class Instruction;
}

namespace twinwarp::sim::schedule {

// Compilers merge a loop that starts by taking a lock with the lock's own spin loop, which then does more than poll.
// This separates them again.
void unmerge_lock_loops(llvm::Function& function);

// Makes each possible spin loop yield, and report its iterations and writes while the block is watched. `functions`
// must be all that the kernel can still call, with the schedule's own yields in place.
void add_spin_reports(std::span<llvm::Function* const> functions, Natives& natives);

}  // namespace twinwarp::sim::schedule
