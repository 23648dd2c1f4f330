#pragma once

#include <llvm/ADT/DenseSet.h>

#include "backend_sim/layout/kernel_plan.h"

namespace llvm {
class Function;
class Instruction;
class ScalarEvolution;
}  // namespace llvm

namespace twinwarp::sim::schedule::warp {

using Accesses = llvm::DenseSet<const llvm::Instruction*>;

// The accesses to static shared memory and local memory that are provably aligned and in bounds, and so need no check.
Accesses find_safe_accesses(llvm::Function& function, const layout::KernelFootprint& footprint,
                            llvm::ScalarEvolution& evolution);

}  // namespace twinwarp::sim::schedule::warp
