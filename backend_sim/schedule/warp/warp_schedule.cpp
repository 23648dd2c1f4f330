// The warp schedule: the lanes of a strand are the lanes of vectors, under a mask.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "schedule/passes.h"
#include "schedule/schedule.h"
#include "schedule/warp/control.h"
#include "schedule/warp/prepare.h"
#include "schedule/warp/wide_masks.h"

namespace twinwarp::sim {
namespace {

// Lanes that exchange values, by a collective or through volatile memory, must run as one strand.
unsigned choose_width(llvm::Function& kernel, VectorUnit unit) {
  const bool needs_whole_warp = llvm::any_of(llvm::instructions(kernel), [](const llvm::Instruction& instruction) {
    const std::optional<Mark> mark = mark_of(&instruction);
    return mark == Mark::kCollective || mark == Mark::kActiveMask || (mark && communicates(instruction));
  });
  return needs_whole_warp ? kWarpSize : unit.lanes;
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
  Plan plan{.schedule = Schedule::kWarp, .width = choose_width(lifted, target.unit)};

  StrandLoop loop(*lifted.getParent(), plan.width);
  with_loop_analyses(lifted, [&](llvm::LoopInfo& loops, llvm::ScalarEvolution& evolution) {
    Flow flow(lifted, loops);
    const Divergence divergence(flow, target, plan.width);
    llvm::IRBuilder<> ir(loop.start());
    BlockIr block(ir, loop.block(), loop.preamble_end(), kernel.natives);
    Lanes lanes(ir, block, divergence, plan.width, loop.first_thread());
    Memory memory(lanes, target, find_safe_accesses(lifted, target.footprint, evolution));
    StrandIr strand(lanes, loop, flow, divergence, kernel.natives, plan);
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
  if (!target.unit.has_mask_registers) widen_masks(loop.function(), plan.width);
  return plan;
}

}  // namespace twinwarp::sim
