#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace llvm {
class BasicBlock;
class Instruction;
class Loop;
class PHINode;
}  // namespace llvm

namespace twinwarp::sim::schedule {

// A backward slice within a loop: the instructions on which some roots depend, through data or control.
class LoopSlice {
 public:
  // The initial slice is whatever decides to leave the loop.
  explicit LoopSlice(const llvm::Loop& loop);

  void add(llvm::ArrayRef<llvm::Instruction*> roots);

  llvm::ArrayRef<llvm::Instruction*> instructions() const { return slice_.getArrayRef(); }
  // The loop-carried values in the slice.
  llvm::SmallVector<llvm::PHINode*> carried() const;

 private:
  void follow_operands();
  bool controls_slice(const llvm::BasicBlock& branching) const;

  const llvm::Loop& loop_;
  llvm::SetVector<llvm::Instruction*> slice_;
  std::size_t followed_ = 0;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> wanted_;  // The slice depends on whether an iteration runs these.
};

}  // namespace twinwarp::sim::schedule
