#include "backend_sim/jit/tiering.h"

#include <algorithm>

#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::jit {
namespace {

std::uint64_t compile_cost_of(const ptx::Instruction& instruction) {
  constexpr std::string_view kAccesses[] = {"ld", "st", "atom", "red", "cp"};
  if (std::ranges::count(kAccesses, instruction.opcode) != 0 && !instruction.has("param"))
    return tuning::kCostOfAnAccess;
  std::uint64_t registers = 0;
  for (const ptx::Operand& operand : instruction.operands) registers += operand.items.size();
  const bool has_fragments = instruction.opcode.ends_with("mma") || instruction.opcode.ends_with("matrix");
  return has_fragments ? tuning::kCostOfAnAccess * registers : 1;
}

bool branches_back(const ptx::Function& function, const ptx::Instruction& instruction) {
  if (instruction.opcode != "bra" || instruction.operands.empty()) return false;
  const ptx::Symbol target = instruction.operands[0].symbol;
  return target.kind == ptx::Symbol::Kind::kLabel &&
         function.labels[target.index].instruction <= &instruction - function.body.data();
}

}  // namespace

Tiering::Tiering(const KernelSource& source, Schedule forced)
    : forced_(forced),
      has_dynamic_stack_(source.footprint.has_dynamic_stack),
      is_inflated_(std::ranges::any_of(source.instrumenters, &lift::Instrumenter::inflates_code)) {
  for (const ptx::Function* function : source.plan->functions) {
    instructions_ += function->body.size();
    for (const ptx::Instruction& instruction : function->body) {
      cost_ += compile_cost_of(instruction);
      has_loops_ |= branches_back(*function, instruction);
    }
  }
}

Tier Tiering::quick() const { return {forced_ == Schedule::kThread ? Schedule::kThread : Schedule::kWarp, Effort::kQuick}; }

Tier Tiering::best(Dim3 block) const {
  const bool is_tiny = forced_ == Schedule::kAuto && block.volume() < tuning::kMinBlockThreadsForWarps;
  return {forced_ == Schedule::kThread || has_dynamic_stack_ || is_tiny ? Schedule::kThread : Schedule::kWarp,
          Effort::kFull, block};
}

bool Tiering::starts_with_best(Dim3 grid, Dim3 block) const {
  // Quick code would overflow a dynamic stack sooner than a GPU does.
  if (has_dynamic_stack_) return true;
  if (forced_ != Schedule::kAuto &&
      instructions_ <= (is_inflated_ ? tuning::kMaxForcedInflatedInstructions : tuning::kMaxForcedInstructions))
    return true;
  if (has_loops_ && grid.volume() <= tuning::kFewBlocks && instructions_ <= tuning::kSmallKernelInstructions) return true;
  // Without a loop, each warp does at most one unit of work for each instruction.
  const std::uint64_t warps = (block.volume() + kWarpSize - 1) / kWarpSize;
  return grid.volume() >= work_before_best() / (instructions_ + 1) / (warps * (forced_ == Schedule::kThread ? kWarpSize : 1));
}

std::uint64_t Tiering::work_before_best() const {
  const std::uint64_t each = forced_ == Schedule::kThread ? tuning::kThreadWorkPerCost : tuning::kWarpWorkPerCost;
  return (cost_ + tuning::kCostOfAnyKernel) * each * (is_inflated_ ? tuning::kInflation : 1);
}

}  // namespace twinwarp::sim::jit
