#include "backend_sim/schedule/warp/emit/wide_masks.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include "backend_sim/x86/intrinsics.h"

namespace twinwarp::sim::schedule::warp::emit {
namespace {

bool is_test_for_zero(const llvm::User* user) {
  const auto* test = llvm::dyn_cast<llvm::ICmpInst>(user);
  return test && test->isEquality() && llvm::PatternMatch::match(test->getOperand(1), llvm::PatternMatch::m_Zero());
}

class MaskWidener {
 public:
  MaskWidener(llvm::Function& function, unsigned width, bool has_sign_bits)
      : function_(function),
        ir_(function.getContext()),
        narrow_(llvm::FixedVectorType::get(ir_.getInt1Ty(), width)),
        wide_(llvm::FixedVectorType::get(ir_.getInt32Ty(), width)),
        has_sign_bits_(has_sign_bits) {}

  void run() {
    std::vector<llvm::Instruction*> masks;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function_)) {
      for (llvm::Instruction& instruction : *block) {
        if (instruction.getType() == narrow_) masks.push_back(&instruction);
      }
    }
    for (llvm::Instruction* mask : masks) wide_masks_[mask] = make_wide_mask(*mask);
    for (llvm::Instruction* mask : masks) {
      if (auto* phi = llvm::dyn_cast<llvm::PHINode>(mask)) {
        for (const llvm::Use& use : phi->incoming_values()) {
          llvm::cast<llvm::PHINode>(wide_masks_[phi])->addIncoming(wide_mask_of(use), phi->getIncomingBlock(use));
        }
      }
      redirect_uses(*mask);
    }
    for (llvm::Instruction* mask : masks) {
      if (!is_logic(*mask)) continue;
      mask->replaceAllUsesWith(llvm::PoisonValue::get(narrow_));
      mask->eraseFromParent();
    }
  }

 private:
  bool is_logic(const llvm::Value& value) const {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(&value);
    return instruction && value.getType() == narrow_ &&
           (instruction->isBitwiseLogicOp() || llvm::isa<llvm::PHINode, llvm::SelectInst>(value));
  }

  llvm::Value* wide_mask_of(llvm::Value* mask) {
    if (llvm::isa<llvm::UndefValue>(mask)) return llvm::UndefValue::get(wide_);
    return llvm::isa<llvm::Constant>(mask) ? ir_.CreateSExt(mask, wide_) : wide_masks_.lookup(mask);
  }

  llvm::Value* make_wide_mask(llvm::Instruction& mask) {
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&mask)) {
      return llvm::PHINode::Create(wide_, phi->getNumIncomingValues(), "", phi->getIterator());
    }
    ir_.SetInsertPoint(mask.getNextNode());
    if (llvm::Value* same = llvm::getSplatValue(&mask)) {
      return ir_.CreateVectorSplat(wide_->getNumElements(), ir_.CreateSExt(same, ir_.getInt32Ty()));
    }
    if (!is_logic(mask)) return ir_.CreateSExt(&mask, wide_);

    llvm::Value* a = mask.getOperand(0);
    llvm::Value* b = wide_mask_of(mask.getOperand(1));
    if (mask.isBinaryOp())
      return ir_.CreateBinOp(llvm::cast<llvm::BinaryOperator>(mask).getOpcode(), wide_mask_of(a), b);
    llvm::Value* c = wide_mask_of(mask.getOperand(2));
    if (a->getType() != narrow_) return ir_.CreateSelect(a, b, c);
    // Safe with poison, since no pass that could exploit it runs after this one.
    if (llvm::PatternMatch::match(c, llvm::PatternMatch::m_Zero())) return ir_.CreateAnd(wide_mask_of(a), b);
    return ir_.CreateSelect(ir_.CreateIsNeg(wide_mask_of(a)), b, c);
  }

  llvm::Value* register_at(llvm::Value* wide_mask, unsigned first) {
    return ir_.CreateShuffleVector(wide_mask, llvm::createSequentialMask(first, cpu::kSignBitLanes, 0));
  }

  // LLVM would first pack the lanes into bytes, which takes longer.
  llvm::Value* sign_bits(llvm::Value* wide_mask) {
    llvm::Value* bits = cpu::sign_bits(ir_, register_at(wide_mask, 0));
    for (unsigned first = cpu::kSignBitLanes; first < wide_->getNumElements(); first += cpu::kSignBitLanes) {
      bits = ir_.CreateOr(bits, ir_.CreateShl(cpu::sign_bits(ir_, register_at(wide_mask, first)), first));
    }
    return bits;
  }

  // Not zero if any lane is set.
  llvm::Value* merged_sign_bits(llvm::Value* wide_mask) {
    llvm::Value* merged = register_at(wide_mask, 0);
    for (unsigned first = cpu::kSignBitLanes; first < wide_->getNumElements(); first += cpu::kSignBitLanes) {
      merged = ir_.CreateOr(merged, register_at(wide_mask, first));
    }
    return cpu::sign_bits(ir_, merged);
  }

  void redirect_uses(llvm::Instruction& mask) {
    llvm::Value* wide_mask = wide_masks_[&mask];
    for (llvm::Use& use : llvm::make_early_inc_range(mask.uses())) {
      auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      if (has_sign_bits_ && llvm::isa<llvm::BitCastInst>(user) && user->getType()->isIntegerTy()) {
        ir_.SetInsertPoint(user);
        llvm::Value* bits =
            llvm::all_of(user->users(), is_test_for_zero) ? merged_sign_bits(wide_mask) : sign_bits(wide_mask);
        user->replaceAllUsesWith(ir_.CreateTrunc(bits, user->getType()));
        user->eraseFromParent();
        continue;
      }
      if (is_logic(*user) || (!is_logic(mask) && user->getParent() == mask.getParent())) continue;
      ir_.SetInsertPoint(user);
      use.set(ir_.CreateIsNeg(wide_mask));
    }
  }

  llvm::Function& function_;
  llvm::IRBuilder<> ir_;
  llvm::FixedVectorType *narrow_, *wide_;
  bool has_sign_bits_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> wide_masks_;
};

}  // namespace

void widen_masks(llvm::Function& function, unsigned width, bool has_sign_bits) {
  MaskWidener(function, width, has_sign_bits).run();
}

}  // namespace twinwarp::sim::schedule::warp::emit
