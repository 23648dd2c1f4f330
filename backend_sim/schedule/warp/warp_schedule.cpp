// The warp schedule: the lanes of a strand are the lanes of vectors, under a mask.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "backend_sim/lift/marks.h"
#include "backend_sim/schedule/look_ups.h"
#include "backend_sim/schedule/passes.h"
#include "backend_sim/schedule/schedule.h"
#include "backend_sim/schedule/warp/control.h"
#include "backend_sim/schedule/warp/indexed.h"
#include "backend_sim/schedule/warp/prepare.h"
#include "backend_sim/schedule/warp/scalar_code.h"
#include "backend_sim/schedule/warp/wide_masks.h"

namespace twinwarp::sim {
namespace {

// Twice the lanes halve what each strand costs, and give the host two chains of work to overlap. But they take longer
// to compile, and a long loop has chains enough.
bool gains_from_whole_warp(llvm::Function& kernel, const WarpTarget& target) {
  constexpr unsigned kMaxInstructions = 1200;
  constexpr unsigned kMaxInstructionsAroundLoopingAccess = 400;
  constexpr unsigned kMaxAccesses = 20;
  constexpr unsigned kMaxGlobalAccesses = 8;
  if (target.block.x % kWarpSize != 0) return false;
  if (kernel.getInstructionCount() > kMaxInstructions) return false;
  const bool is_long = kernel.getInstructionCount() > kMaxInstructionsAroundLoopingAccess;
  const llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
  unsigned accesses = 0, global_accesses = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const std::optional<Mark> mark = mark_of(&instruction);
    if (mark != Mark::kLoad && mark != Mark::kStore) continue;
    const Space space = MemoryCall(llvm::cast<llvm::CallInst>(instruction)).access.space;
    if (is_long && !is_private(space) && loops.getLoopFor(instruction.getParent())) return false;
    ++accesses;
    if (!is_private(space)) ++global_accesses;
  }
  return accesses <= kMaxAccesses && global_accesses <= kMaxGlobalAccesses;
}

// Lanes that exchange values, by a collective or through volatile memory, must run as one strand.
unsigned choose_width(llvm::Function& kernel, const WarpTarget& target) {
  const bool needs_whole_warp = llvm::any_of(llvm::instructions(kernel), [](const llvm::Instruction& instruction) {
    const std::optional<Mark> mark = mark_of(&instruction);
    return mark == Mark::kCollective || mark == Mark::kActiveMask || (mark && communicates(instruction));
  });
  if (needs_whole_warp) return kWarpSize;
  if (is_better_as_scalar_code(kernel, target)) return 1;
  return gains_from_whole_warp(kernel, target) ? kWarpSize : target.unit.lanes;
}

void remove_lifted_code(llvm::Module& module, const llvm::Function& kept) {
  for (llvm::Function& function : module) {
    if (&function != &kept && !function.isDeclaration()) function.deleteBody();
  }
}

}  // namespace

Plan schedule_warps(LiftedKernel& kernel, const WarpTarget& target) {
  llvm::Function& lifted = *kernel.entry;
  prepare_for_warps(kernel, target);
  Plan plan{.schedule = Schedule::kWarp, .width = choose_width(lifted, target)};
  separate_pointer_steps(lifted, target);

  StrandLoop loop(*lifted.getParent(), plan.width);
  with_loop_analyses(lifted, [&](llvm::LoopInfo& loops, llvm::ScalarEvolution& evolution) {
    Flow flow(lifted, loops);
    const Divergence divergence(flow, target, plan.width);
    llvm::IRBuilder<> ir(loop.start());
    BlockIr block(ir, loop.block(), loop.preamble_end(), kernel.natives);
    Lanes lanes(ir, block, divergence, plan.width, loop.first_thread());
    const Neighbours neighbours(lifted, divergence);
    Memory memory(lanes, loop, target, find_safe_accesses(lifted, target.footprint, evolution), neighbours);
    StrandIr strand(lanes, loop, flow, divergence, kernel.natives, target.unit, plan);
    emit_kernel(flow, target, lanes, memory, strand);
    loop.finish(ir);
  });
  remove_lifted_code(*lifted.getParent(), loop.function());

  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(loop.function()))) {
    drop_needless_lock(instruction);
  }
  // Before any pass moves code, so that only what must cross a wait does, and mostly as scalars.
  promote_variables(loop.function());
  plan.frame_bytes = loop.make_resumable(bytes_through_rows(plan));
  optimize(loop.function());
  lower_look_ups(loop.function());
  if (!target.unit.has_mask_registers && plan.width >= 8) widen_masks(loop.function(), plan.width, target.unit.has_avx);
  return plan;
}

}  // namespace twinwarp::sim
