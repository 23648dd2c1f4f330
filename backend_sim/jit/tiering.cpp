#include "backend_sim/jit/tiering.h"
#include <algorithm>
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::jit {

namespace {

// On the thread schedule, each MMA switches fibers 32 times, and moves its fragments word by word.
bool has_matrix_products(const ptx::Function& kernel) {
  return std::ranges::any_of(kernel.body, [](const ptx::Instruction& instruction) {
    return instruction.opcode == "mma" || instruction.opcode == "wmma" || instruction.opcode == "wgmma";
  });
}

std::size_t max_instructions_for_full_effort(const KernelSource& source) {
  const bool is_inflated = std::ranges::any_of(source.instrumenters, &lift::Instrumenter::inflates_code);
  return is_inflated ? tuning::kMediumKernelInstructions : tuning::kLargeKernelInstructions;
}

}  // namespace

Tiering::Tiering(const KernelSource& source, Schedule forced)
    : forced_(forced),
      starts_quick_(source.function.body.size() > max_instructions_for_full_effort(source)),
      starts_on_threads_(source.function.body.size() > (has_matrix_products(source.function)
                                                            ? tuning::kHugeKernelInstructions
                                                            : tuning::kMediumKernelInstructions)) {}

Tier Tiering::choose(Dim3 grid, Dim3 block) {
  const std::uint64_t threads = std::min(grid.volume(), tuning::kThreadsBeforeFullEffort) * block.volume();
  launched_threads_ += std::max(threads, tuning::kMinCountedThreads);
  const bool is_quick = starts_quick_ && launched_threads_ < tuning::kThreadsBeforeFullEffort;
  const Effort effort = is_quick ? Effort::kQuick : Effort::kFull;
  if (forced_ != Schedule::kAuto) return {forced_, effort};
  if (starts_on_threads_ && launched_threads_ < tuning::kThreadsBeforeWarpSchedule)
    return {Schedule::kThread, Effort::kQuick};
  return {block.volume() >= tuning::kMinBlockThreadsForWarps ? Schedule::kWarp : Schedule::kThread, effort};
}

}  // namespace twinwarp::sim::jit
