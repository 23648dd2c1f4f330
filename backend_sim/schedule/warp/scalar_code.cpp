#include "backend_sim/schedule/warp/scalar_code.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>

#include "backend_sim/lift/marks.h"
#include "backend_sim/schedule/passes.h"
#include "backend_sim/schedule/waits.h"
#include "backend_sim/schedule/warp/neighbours.h"

namespace twinwarp::sim {
namespace {

// For each lane, such an access costs vector code as much as this many instructions cost scalar code.
constexpr std::uint64_t kInstructionsPerScatteredAccess = 14;
constexpr unsigned kBitsPerLoop = 3;  // A loop is taken to run eight times.

// Its length is known on entry, and is each lane's own. A loop that searches is not one: scalar code would mispredict
// its branches, and wait for each load in turn.
bool is_ragged(const llvm::Loop& loop, llvm::ScalarEvolution& evolution, const Divergence& divergence) {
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
    Flow flow(kernel, loops);
    const Divergence divergence(flow, target, target.unit.lanes);
    const Neighbours neighbours(kernel, divergence);
    for (const llvm::BasicBlock& block : kernel) {
      const llvm::Loop* loop = loops.getLoopFor(&block);
      const bool is_in_ragged_loop = loop && is_ragged(*loop, evolution, divergence);
      const std::uint64_t weight = std::uint64_t{1} << kBitsPerLoop * std::min(loops.getLoopDepth(&block), 8U);
      instructions += weight * block.size();
      for (const llvm::Instruction& instruction : block) {
        if (mark_of(&instruction) != Mark::kLoad && mark_of(&instruction) != Mark::kStore) continue;
        const MemoryCall access(llvm::cast<llvm::CallInst>(instruction));
        if (divergence.shape_of(access.address).is_affine() || neighbours.follows(instruction)) continue;
        const bool is_looping_store = loop && !access.stored.empty();
        if (is_in_ragged_loop || is_looping_store || access.access.space == Space::kLocal) scattered += weight;
      }
    }
  });
  return scattered * kInstructionsPerScatteredAccess > instructions;
}

}  // namespace twinwarp::sim
