#include "backend_sim/jit/instruction_order.h"

#include <llvm/CodeGen/MachineLoopInfo.h>
#include <llvm/CodeGen/MachineScheduler.h>

namespace twinwarp::sim::jit {
namespace {

class OverlappingStrategy final : public llvm::GenericScheduler {
 public:
  using GenericScheduler::GenericScheduler;

  // A kernel's loop lies inside the loop over strands, and is ordered from both ends, which measured best. Other code
  // has no next iteration to overlap with, so each instruction starts as soon as it can.
  void initPolicy(llvm::MachineBasicBlock::iterator begin, llvm::MachineBasicBlock::iterator end,
                  unsigned instructions) override {
    GenericScheduler::initPolicy(begin, end, instructions);
    RegionPolicy.OnlyBottomUp = false;
    RegionPolicy.OnlyTopDown = Context->MLI->getLoopDepth(begin->getParent()) < 2;
  }
};

}  // namespace

const char* register_instruction_order() {
  [[maybe_unused]] static const auto* const entry = new llvm::MachineSchedRegistry(
      "overlapping", "", [](llvm::MachineSchedContext* context) -> llvm::ScheduleDAGInstrs* {
        return llvm::createSchedLive<OverlappingStrategy>(context);
      });
  return "-misched=overlapping";
}

}  // namespace twinwarp::sim::jit
