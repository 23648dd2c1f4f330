// The few LLVM passes that the schedules use. PTX is already optimised, and time to first result matters.
#pragma once

#include <functional>

namespace llvm {
class Function;
class LoopInfo;
class ScalarEvolution;
}  // namespace llvm

namespace twinwarp::sim::schedule {

// Promotes allocas, and folds what the lifter left. It never merges or duplicates marks.
void simplify(llvm::Function& function);

bool is_irreducible(llvm::Function& function);

// Leaves only two-way branches, and natural loops in loop-simplify and LCSSA form.
void normalize_control_flow(llvm::Function& function);

// Only promotes allocas, so that no live range grows.
void promote_variables(llvm::Function& function);

// The last step before code generation.
void optimize(llvm::Function& function);

void with_loop_analyses(llvm::Function& function,
                        const std::function<void(llvm::LoopInfo&, llvm::ScalarEvolution&)>& body);

}  // namespace twinwarp::sim::schedule
