// Loops that a thread cannot leave by itself. A block whose threads all wait or are in one is stuck.
#pragma once

#include "abi/strand.h"
#include "lift/lift.h"

namespace llvm {
class Instruction;
}

namespace twinwarp::sim {

// Tags the yields in such loops, and notes each entry into one with the device. The yields must be in place.
void mark_spins(llvm::Function& function, Natives& natives);

WaitSite::Spin spin_of(const llvm::Instruction& yield);

}  // namespace twinwarp::sim
