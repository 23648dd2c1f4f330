// The few of LLVM's passes that the schedules use. PTX comes optimised, and time to first result matters.
#pragma once

#include <functional>

namespace llvm {
class Function;
class LoopInfo;
class ScalarEvolution;
}  // namespace llvm

namespace twinwarp::sim {

// Turns variables into values and folds what the lifter left. It never joins or copies marked calls.
void tidy(llvm::Function& function);

bool is_irreducible(llvm::Function& function);

// Leaves only two-way branches and natural loops, each with one latch, and a phi for each value that leaves a loop.
void normalize_control_flow(llvm::Function& function);

// Only turns variables into values, so that nothing comes to live longer than it was written to.
void promote_variables(llvm::Function& function);

// The last step before code generation.
void optimize(llvm::Function& function);

void with_loop_analyses(llvm::Function& function,
                        const std::function<void(llvm::LoopInfo&, llvm::ScalarEvolution&)>& body);

}  // namespace twinwarp::sim
