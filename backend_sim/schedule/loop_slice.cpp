#include "backend_sim/schedule/loop_slice.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>

namespace twinwarp::sim::schedule {

LoopSlice::LoopSlice(const llvm::Loop& loop) : loop_(loop), wanted_{loop.getHeader()} { add({}); }

void LoopSlice::add(llvm::ArrayRef<llvm::Instruction*> roots) {
  slice_.insert_range(roots);
  do {
    follow_operands();
    for (llvm::BasicBlock* block : llvm::reverse(loop_.blocks())) {
      if (slice_.contains(block->getTerminator()) || !controls_slice(*block)) continue;
      slice_.insert(block->getTerminator());
      wanted_.insert(block);
    }
  } while (followed_ < slice_.size());
}

void LoopSlice::follow_operands() {
  for (; followed_ < slice_.size(); ++followed_) {
    llvm::Instruction* instruction = slice_[followed_];
    wanted_.insert(instruction->getParent());
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction)) wanted_.insert_range(phi->blocks());
    for (llvm::Value* operand : instruction->operand_values()) {
      auto* source = llvm::dyn_cast<llvm::Instruction>(operand);
      if (source && loop_.contains(source)) slice_.insert(source);
    }
  }
}

// Whether the block's edges lead to different wanted blocks or exits. Post-dominators would not do, since they assume
// that the loop terminates.
bool LoopSlice::controls_slice(const llvm::BasicBlock& branching) const {
  if (branching.getSingleSuccessor()) return false;
  llvm::SmallSetVector<const llvm::BasicBlock*, 8> reached(llvm::succ_begin(&branching), llvm::succ_end(&branching));
  unsigned ends = 0;
  for (std::size_t i = 0; i < reached.size() && ends < 2; ++i) {
    if (wanted_.contains(reached[i]) || !loop_.contains(reached[i])) {
      ++ends;
    } else {
      reached.insert_range(llvm::successors(reached[i]));
    }
  }
  return ends == 2;
}

llvm::SmallVector<llvm::PHINode*> LoopSlice::carried() const {
  llvm::SmallVector<llvm::PHINode*> phis;
  for (llvm::PHINode& phi : loop_.getHeader()->phis()) {
    if (slice_.contains(&phi)) phis.push_back(&phi);
  }
  return phis;
}

}  // namespace twinwarp::sim::schedule
