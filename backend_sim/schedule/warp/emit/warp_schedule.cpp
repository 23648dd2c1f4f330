// The warp schedule: the lanes of a strand are the lanes of vectors, under a mask.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "backend_sim/schedule/calls.h"
#include "backend_sim/schedule/look_ups.h"
#include "backend_sim/schedule/passes.h"
#include "backend_sim/schedule/vocabulary.h"
#include "backend_sim/schedule/warp/emit/control.h"
#include "backend_sim/schedule/warp/emit/warp_schedule.h"
#include "backend_sim/schedule/warp/emit/wide_masks.h"
#include "backend_sim/schedule/warp/memory/indexed.h"
#include "backend_sim/schedule/warp/prepare.h"
#include "backend_sim/schedule/warp/scalar_code.h"
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::schedule::warp::emit {
namespace {

// Doubling the lanes halves the overhead per strand, and gives the host two dependency chains to overlap. But it takes
// longer to compile, and a long loop already has enough chains.
bool gains_from_whole_warp(llvm::Function& kernel, const WarpTarget& target) {
  if (target.block.x % kWarpSize != 0) return false;
  const std::size_t instructions = count_instructions(kernel);
  if (instructions > tuning::kMaxWideInstructions) return false;
  const bool is_long = instructions > tuning::kMaxWideInstructionsWithGlobalLoop;
  const llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
  unsigned accesses = 0, global_accesses = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const std::optional<Mark> mark = mark_of(&instruction);
    if (mark != Mark::kLoad && mark != Mark::kStore) continue;
    const Space space = MemoryCall(llvm::cast<llvm::CallInst>(instruction)).access.space;
    if (is_long && !is_block_private(space) && loops.getLoopFor(instruction.getParent())) return false;
    ++accesses;
    if (!is_block_private(space)) ++global_accesses;
  }
  return accesses <= tuning::kMaxWideAccesses && global_accesses <= tuning::kMaxWideGlobalAccesses;
}

// Lanes that exchange values, by a collective or through volatile memory, must run as one strand.
unsigned choose_width(llvm::Function& kernel, const WarpTarget& target) {
  const bool needs_whole_warp = llvm::any_of(llvm::instructions(kernel), [](const llvm::Instruction& instruction) {
    const std::optional<Mark> mark = mark_of(&instruction);
    return mark == Mark::kCollective || mark == Mark::kActiveMask || (mark && communicates(instruction));
  });
  if (needs_whole_warp || target.is_instrumented) return kWarpSize;
  if (is_better_as_scalar_code(kernel, target)) return 1;
  return gains_from_whole_warp(kernel, target) ? kWarpSize : target.unit.lanes;
}

void remove_lifted_code(llvm::Module& module, const llvm::Function& kept) {
  for (llvm::Function& function : module) {
    if (&function != &kept && !function.isDeclaration()) function.deleteBody();
  }
}

}  // namespace

ExecutionPlan schedule_warps(LiftedKernel& kernel, const WarpTarget& target) {
  llvm::Function& lifted = *kernel.entry;
  prepare_for_warps(kernel, target);
  ExecutionPlan plan{.schedule = Schedule::kWarp, .width = choose_width(lifted, target)};
  memory::separate_pointer_steps(lifted, target);

  StrandLoop loop(*lifted.getParent(), plan.width);
  with_loop_analyses(lifted, [&](llvm::LoopInfo& loops, llvm::ScalarEvolution& evolution) {
    BlockOrder block_order(lifted, loops);
    const Divergence divergence(block_order, target, plan.width);
    llvm::IRBuilder<> ir(loop.start());
    BlockIr block(ir, loop.block(), loop.preamble_end(), kernel.natives);
    Lanes lanes(ir, block, divergence, plan.width, loop.first_thread());
    const Neighbours neighbours(lifted, divergence);
    memory::Memory memory(lanes, loop, target, find_safe_accesses(lifted, target.footprint, evolution), neighbours);
    StrandIr strand(lanes, loop, block_order, divergence, kernel.natives, target.unit, plan);
    emit_kernel(block_order, target, lanes, memory, strand);
    loop.finish(ir);
  });
  remove_lifted_code(*lifted.getParent(), loop.function());

  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(loop.function()))) {
    lower_block_scope_atomic(instruction);
  }
  // This precedes any code motion, so that only the values that must live across a wait do, and mostly as scalars.
  promote_variables(loop.function());
  plan.frame_bytes = loop.make_resumable(bytes_through_rows(plan));
  // Every strand branches to where it stopped, and hosts predict a few comparisons better than a jump table.
  loop.function().addFnAttr("no-jump-tables", "true");
  optimize(loop.function());
  lower_look_ups(loop.function());
  if (!target.unit.has_mask_registers && plan.width >= 8)
    widen_masks(loop.function(), plan.width, target.unit.has_sign_bits);
  return plan;
}

}  // namespace twinwarp::sim::schedule::warp::emit
