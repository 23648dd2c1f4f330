#include "schedule/spins.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "abi/device_calls.h"
#include "lift/marks.h"

namespace twinwarp::sim {
namespace {

using Spin = WaitSite::Spin;

constexpr const char* kOnBlock = "spins.on_block";
constexpr const char* kOnAnyone = "spins.on_anyone";
constexpr const char* kNoteProgress = "device.note_progress";

bool calls_native(const llvm::Instruction& instruction, llvm::StringRef word) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call && call->getCalledFunction()->isDeclaration() && call->getCalledFunction()->getName().contains(word);
}

bool is_polling_native(const llvm::Instruction& instruction) { return calls_native(instruction, "poll_"); }

// Doing it again with the same operands changes nothing more.
bool is_idempotent(const llvm::Instruction& instruction) {
  using Op = llvm::AtomicRMWInst;
  if (const auto* update = llvm::dyn_cast<Op>(&instruction)) {
    const auto* operand = llvm::dyn_cast<llvm::Constant>(update->getValOperand());
    return (operand && operand->isNullValue()) ||
           llvm::is_contained({Op::Xchg, Op::And, Op::Or, Op::Min, Op::Max, Op::UMin, Op::UMax},
                              update->getOperation());
  }
  const std::optional<Mark> mark = mark_of(&instruction);
  return mark == Mark::kLoad || mark == Mark::kResolve || mark == Mark::kYield || mark == Mark::kNoteLoop ||
         is_polling_native(instruction) || calls_native(instruction, "native.check_") ||
         llvm::isa<llvm::AtomicCmpXchgInst, llvm::FenceInst>(instruction) || !instruction.mayReadOrWriteMemory();
}

// A counter or a clock may choose how long to sleep, but neither when to leave nor what to do to memory.
bool repeats_itself(const llvm::Loop& loop, llvm::SmallVector<const llvm::Instruction*> pending) {
  llvm::SmallPtrSet<const llvm::Instruction*, 16> seen;
  while (!pending.empty()) {
    const llvm::Instruction* instruction = pending.pop_back_val();
    if (!loop.contains(instruction) || !seen.insert(instruction).second) continue;
    if (llvm::isa<llvm::PHINode>(instruction) || !is_idempotent(*instruction)) return false;
    for (const llvm::Value* operand : instruction->operand_values()) {
      if (const auto* source = llvm::dyn_cast<llvm::Instruction>(operand)) pending.push_back(source);
    }
  }
  return true;
}

bool reads_clock(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call && call->arg_empty() && !mark_of(call);
}

Spin classify(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  llvm::SmallVector<llvm::BasicBlock*> latches;
  loop.getLoopLatches(latches);
  llvm::SmallVector<const llvm::Instruction*> deciding;
  Spin spin = Spin::kOnBlock;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    const std::size_t before = deciding.size();
    for (const llvm::Instruction& instruction : *block) {
      if (!is_idempotent(instruction) && !reads_clock(instruction)) return Spin::kNone;
      const std::optional<Mark> mark = mark_of(&instruction);
      const bool is_access = mark == Mark::kLoad || mark == Mark::kResolve;
      if (is_access || is_polling_native(instruction) || instruction.isAtomic()) deciding.push_back(&instruction);
      if (is_polling_native(instruction) ||
          (is_access && MemoryCall(llvm::cast<llvm::CallInst>(instruction)).access.space != Space::kShared)) {
        spin = Spin::kOnAnyone;
      }
    }
    if (loop.isLoopExiting(block)) deciding.push_back(block->getTerminator());
    const auto comes_before = [&](const llvm::BasicBlock* latch) { return dominators.dominates(block, latch); };
    if (deciding.size() > before && !llvm::all_of(latches, comes_before)) return Spin::kNone;
  }
  return repeats_itself(loop, deciding) ? spin : Spin::kNone;
}

}  // namespace

void mark_spins(llvm::Function& function, Natives& natives) {
  llvm::LLVMContext& context = function.getContext();
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  std::vector<llvm::BasicBlock*> entries;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    std::vector<llvm::Instruction*> yields;
    for (llvm::BasicBlock* block : loop->blocks()) {
      for (llvm::Instruction& instruction : *block) {
        if (loop->isInnermost() && mark_of(&instruction) == Mark::kYield) yields.push_back(&instruction);
      }
    }
    const Spin spin = yields.empty() ? Spin::kNone : classify(*loop, dominators);
    if (spin == Spin::kNone) continue;
    for (llvm::Instruction* yield : yields) {
      yield->setMetadata(spin == Spin::kOnBlock ? kOnBlock : kOnAnyone, llvm::MDNode::get(context, {}));
    }
    llvm::copy_if(llvm::predecessors(loop->getHeader()), std::back_inserter(entries),
                  [&](const llvm::BasicBlock* block) { return !loop->contains(block); });
  }

  for (llvm::BasicBlock* entry : entries) {
    llvm::IRBuilder<> ir(entry->getTerminator());
    natives[kNoteProgress] = reinterpret_cast<void*>(&note_progress);
    ir.CreateCall(function.getParent()->getOrInsertFunction(kNoteProgress, ir.getVoidTy(), ir.getPtrTy()),
                  {MarkBuilder(ir).block()});
  }
}

Spin spin_of(const llvm::Instruction& yield) {
  if (yield.hasMetadata(kOnBlock)) return Spin::kOnBlock;
  return yield.hasMetadata(kOnAnyone) ? Spin::kOnAnyone : Spin::kNone;
}

}  // namespace twinwarp::sim
