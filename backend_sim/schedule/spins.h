// Loops that may be waiting for someone else's write. Whether one is, only the run can tell: see device/spin_watch.h.
#pragma once

#include <span>

#include "backend_sim/lift/lift.h"

namespace llvm {
class Instruction;
}

namespace twinwarp::sim {

// Compilers merge a loop that starts by taking a lock with that lock's own loop, which then no longer only polls.
void unmerge_lock_loops(llvm::Function& function);

// Makes each such loop yield, and report its rounds and its writes while the block is watched. `functions` are all that
// the kernel still runs, with the schedule's own yields in place.
void add_spin_reports(std::span<llvm::Function* const> functions, Natives& natives);

// As WaitSite::only_polls.
bool only_polls(const llvm::Instruction& yield);

}  // namespace twinwarp::sim
