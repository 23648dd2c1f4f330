#include "backend_sim/schedule/warp/scalar_code.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>

#include "backend_sim/schedule/calls.h"
#include "backend_sim/schedule/passes.h"
#include "backend_sim/schedule/vocabulary.h"
#include "backend_sim/schedule/waits.h"
#include "backend_sim/schedule/warp/neighbours.h"
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::schedule::warp {
namespace {

// Whether the trip count is known on entry, and varies between lanes. A search loop does not count: scalar code would
// mispredict its branches, and wait for each load in turn.
bool has_varying_trip_count(const llvm::Loop& loop, llvm::ScalarEvolution& evolution, const Divergence& divergence) {
  const llvm::BasicBlock* latch = loop.getLoopLatch();
  const auto* branch = latch ? llvm::dyn_cast<llvm::BranchInst>(latch->getTerminator()) : nullptr;
  const auto* test =
      branch && branch->isConditional() ? llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition()) : nullptr;
  if (!test || divergence.shape_of(test).is_uniform()) return false;
  return llvm::any_of(test->operands(), [&](llvm::Value* side) {
    const auto* counter = llvm::dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(side));
    return counter && counter->getLoop() == &loop && !divergence.shape_of(side).is_affine();
  });
}

}  // namespace

bool is_better_as_scalar_code(llvm::Function& kernel, const WarpTarget& target) {
  if (llvm::any_of(llvm::instructions(kernel), is_wait)) return false;
  std::uint64_t instructions = 0, scattered = 0;
  with_loop_analyses(kernel, [&](llvm::LoopInfo& loops, llvm::ScalarEvolution& evolution) {
    if (loops.empty() && target.footprint.local_bytes == 0) return;
    BlockOrder block_order(kernel, loops);
    const Divergence divergence(block_order, target, target.unit.lanes);
    const Neighbours neighbours(kernel, divergence);
    for (const llvm::BasicBlock& block : kernel) {
      const llvm::Loop* loop = loops.getLoopFor(&block);
      const bool has_varying_loop = loop && has_varying_trip_count(*loop, evolution, divergence);
      const std::uint64_t weight = std::uint64_t{1}
                                   << tuning::kLog2AssumedTripCount * std::min(loops.getLoopDepth(&block), 8U);
      instructions += weight * count_instructions(block);
      for (const llvm::Instruction& instruction : block) {
        if (mark_of(&instruction) != Mark::kLoad && mark_of(&instruction) != Mark::kStore) continue;
        const MemoryCall access(llvm::cast<llvm::CallInst>(instruction));
        if (divergence.shape_of(access.address).is_affine() || neighbours.follows(instruction)) continue;
        const bool is_looping_store = loop && !access.stored.empty();
        if (has_varying_loop || is_looping_store || access.access.space == Space::kLocal) scattered += weight;
      }
    }
  });
  return scattered * tuning::kScatteredAccessCost > instructions;
}

}  // namespace twinwarp::sim::schedule::warp
