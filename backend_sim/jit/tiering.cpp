#include "backend_sim/jit/tiering.h"

#include <algorithm>

#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::jit {
namespace {

bool branches_back(const ptx::Function& function, const ptx::Instruction& instruction) {
  if (instruction.opcode != "bra" || instruction.operands.empty()) return false;
  const ptx::Symbol target = instruction.operands[0].symbol;
  return target.kind == ptx::Symbol::Kind::kLabel &&
         function.labels[target.index].instruction <= &instruction - function.body.data();
}

std::uint64_t runs_before_best(Schedule schedule) {
  return schedule == Schedule::kWarp ? tuning::kWarpsBeforeBestCode : tuning::kThreadsBeforeBestCode;
}

}  // namespace

Tiering::Tiering(const KernelSource& source, Schedule forced)
    : needs_whole_warps_(std::ranges::any_of(source.instrumenters, &lift::Instrumenter::needs_whole_warps)),
      forced_(forced),
      has_dynamic_stack_(source.footprint.has_dynamic_stack),
      is_inflated_(std::ranges::any_of(source.instrumenters, &lift::Instrumenter::inflates_code)) {
  for (const ptx::Function* function : source.plan->functions) {
    instructions_ += function->body.size();
    for (const ptx::Instruction& instruction : function->body) has_loops_ |= branches_back(*function, instruction);
  }
}

Tier Tiering::quick() const {
  return {forced_ == Schedule::kThread ? Schedule::kThread : Schedule::kWarp, Effort::kQuick};
}

Tier Tiering::best(Dim3 block) const {
  const bool is_tiny =
      forced_ == Schedule::kAuto && !needs_whole_warps_ && block.volume() < tuning::kMinBlockThreadsForWarps;
  return {forced_ == Schedule::kThread || has_dynamic_stack_ || is_tiny ? Schedule::kThread : Schedule::kWarp,
          Effort::kFull, block};
}

bool Tiering::starts_with_best(Dim3 grid, Dim3 block) const {
  // Quick code would overflow a dynamic stack sooner than a GPU does.
  if (has_dynamic_stack_) return true;
  if (forced_ != Schedule::kAuto &&
      instructions_ <= (is_inflated_ ? tuning::kMaxForcedInflatedInstructions : tuning::kMaxForcedInstructions))
    return true;
  if (has_loops_ && grid.volume() <= tuning::kFewBlocks && instructions_ <= tuning::kSmallKernelInstructions)
    return true;
  const std::uint64_t strands =
      forced_ == Schedule::kThread ? block.volume() : (block.volume() + kWarpSize - 1) / kWarpSize;
  return grid.volume() >= runs_before_best(quick().schedule) / strands;
}

std::uint64_t Tiering::work_before_best(const ExecutionPlan& quick) {
  return (quick.size + tuning::kSizeOfAnyKernel) * runs_before_best(quick.schedule);
}

}  // namespace twinwarp::sim::jit
