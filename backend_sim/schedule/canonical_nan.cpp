#include "backend_sim/schedule/canonical_nan.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include "backend_sim/schedule/vocabulary.h"

namespace twinwarp::sim::schedule {
namespace {

// Whether the result is the same for every NaN operand.
bool ignores_nan_bits(const llvm::Instruction& user) {
  return llvm::isa<llvm::FCmpInst, llvm::FPToSIInst, llvm::FPToUIInst>(user) || mark_of(&user) == Mark::kCanonicalNan;
}

// Whether an operand's NaN payload can affect only the result's NaN payload.
bool passes_nan_on(const llvm::Instruction& user) {
  if (llvm::isa<llvm::PHINode, llvm::SelectInst>(user)) return true;
  if (llvm::isa<llvm::BitCastInst>(user)) return true;  // An untyped register, unless it has integer uses.
  if (llvm::isa<llvm::FPTruncInst>(user) && user.getType()->isHalfTy()) return true;
  if (!user.getType()->isFloatTy()) return false;
  if (llvm::isa<llvm::FPExtInst>(user)) return true;
  if (llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator>(user)) return true;
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&user);
  return call &&
         llvm::is_contained({llvm::Intrinsic::fma, llvm::Intrinsic::sqrt, llvm::Intrinsic::fabs, llvm::Intrinsic::floor,
                             llvm::Intrinsic::ceil, llvm::Intrinsic::trunc, llvm::Intrinsic::roundeven,
                             llvm::Intrinsic::minimumnum, llvm::Intrinsic::maximumnum},
                            call->getIntrinsicID());
}

// The instructions that depend on the exact bits of their operands.
llvm::DenseSet<const llvm::Value*> find_observers(llvm::Function& function) {
  llvm::DenseSet<const llvm::Value*> observers;
  llvm::SmallVector<const llvm::Instruction*> pending;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (ignores_nan_bits(instruction) || passes_nan_on(instruction)) continue;
    observers.insert(&instruction);
    pending.push_back(&instruction);
  }
  while (!pending.empty()) {
    for (const llvm::Value* operand : pending.pop_back_val()->operand_values()) {
      const auto* source = llvm::dyn_cast<llvm::Instruction>(operand);
      if (source && passes_nan_on(*source) && observers.insert(source).second) pending.push_back(source);
    }
  }
  return observers;
}

llvm::Value* emit_canonical(llvm::Value* raw, llvm::Instruction* before) {
  llvm::IRBuilder<> ir(before);
  llvm::Value* nan = ir.CreateBitCast(ir.getInt32(0x7fffffff), raw->getType());
  return ir.CreateSelect(ir.CreateFCmpUNO(raw, raw), nan, raw);
}

}  // namespace

void lower_canonical_nans(llvm::Function& function) {
  const auto observers = find_observers(function);
  for (llvm::Instruction& mark : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (mark_of(&mark) != Mark::kCanonicalNan) continue;
    llvm::Value* raw = mark.getOperand(0);
    for (llvm::Use& use : llvm::make_early_inc_range(mark.uses())) {
      auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
      if (!observers.contains(user)) {
        use.set(raw);
      } else if (!phi) {
        use.set(emit_canonical(raw, user));  // At the use, which may be outside the defining loop.
      }
    }
    if (!mark.use_empty()) mark.replaceAllUsesWith(emit_canonical(raw, &mark));
    mark.eraseFromParent();
  }
}

}  // namespace twinwarp::sim::schedule
