#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace llvm {
class BasicBlock;
class Instruction;
class Loop;
class PHINode;
}  // namespace llvm

namespace twinwarp::sim {

// A backward slice inside a loop: the instructions that some others depend on, by data or by control.
class LoopSlice {
 public:
  // It starts with what decides whether to leave the loop.
  explicit LoopSlice(const llvm::Loop& loop);

  void add(llvm::ArrayRef<llvm::Instruction*> roots);

  llvm::ArrayRef<llvm::Instruction*> instructions() const { return slice_.getArrayRef(); }
  // Those of its values that one round hands to the next.
  llvm::SmallVector<llvm::PHINode*> carried() const;

 private:
  void follow_operands();
  bool steers(const llvm::BasicBlock& branching) const;

  const llvm::Loop& loop_;
  llvm::SetVector<llvm::Instruction*> slice_;
  std::size_t followed_ = 0;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> wanted_;  // It matters whether a round comes through these.
};

}  // namespace twinwarp::sim
