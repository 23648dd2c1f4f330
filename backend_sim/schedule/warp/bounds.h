#pragma once

#include <llvm/ADT/DenseSet.h>

#include "backend_sim/lift/layout.h"

namespace llvm {
class Function;
class Instruction;
class ScalarEvolution;
}  // namespace llvm

namespace twinwarp::sim {

using Accesses = llvm::DenseSet<const llvm::Instruction*>;

// The accesses to static shared and to local memory that are aligned and inside it for every thread that runs them.
Accesses find_safe_accesses(llvm::Function& function, const KernelFootprint& footprint,
                            llvm::ScalarEvolution& evolution);

}  // namespace twinwarp::sim
