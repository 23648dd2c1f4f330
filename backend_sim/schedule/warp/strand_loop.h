// The WarpEntry around a kernel's vector code: a loop over strands, each of which starts or resumes.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/ValueHandle.h>

#include <vector>

#include "backend_sim/abi/strand.h"

namespace twinwarp::sim::schedule::warp {

class StrandLoop {
 public:
  StrandLoop(llvm::Module& module, unsigned width);

  llvm::Function& function() const { return *function_; }
  llvm::Value* block() const { return function_->getArg(0); }
  llvm::Instruction* preamble_end() const { return function_->getEntryBlock().getTerminator(); }
  llvm::Value* frame() const { return frame_; }
  llvm::Value* first_thread() const { return first_thread_; }
  llvm::BasicBlock* start() const { return start_; }  // Empty: the kernel's code goes here.

  // Marks a suspension point. Until make_resumable, the code falls through it.
  void suspend(llvm::IRBuilder<>& ir, unsigned site, std::uint32_t outcome);
  // Ends the kernel's code.
  void finish(llvm::IRBuilder<>& ir);

  // Splits the code at each suspension, and spills the values that live across one to the frame, after `reserved`
  // bytes. All allocas must have been promoted. Returns the frame's size.
  std::uint32_t make_resumable(std::uint32_t reserved);

  // A pointer to 64 bits in the frame that persist between blocks: they hold what the same strand of the previous block
  // wrote, if any.
  llvm::Value* persistent_slot(llvm::IRBuilder<>& ir);

 private:
  struct Suspension {
    llvm::CallInst* placeholder;
    unsigned site;
    std::uint32_t outcome;
  };

  void close_loop(std::uint32_t frame_bytes);

  unsigned width_;
  llvm::Function* function_;
  llvm::BasicBlock *head_, *start_, *finished_ = nullptr;
  llvm::Value *frame_, *first_thread_;
  std::vector<Suspension> suspensions_;
  std::vector<llvm::WeakVH> persistent_slots_;
};

}  // namespace twinwarp::sim::schedule::warp
