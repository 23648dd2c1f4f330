#include "backend_sim/schedule/warp/lanes.h"

#include <llvm/IR/PatternMatch.h>

namespace twinwarp::sim::schedule::warp {

llvm::Value* Lanes::emitted(llvm::Value* lifted, unsigned field) const {
  if (llvm::isa<llvm::Constant>(lifted)) return lifted;
  return fields_.at(lifted)[field];
}

llvm::Value* Lanes::headroom(const llvm::Value* lifted) const {
  return headrooms_.lookup_or(lifted, ir_.getInt32(~0U));
}

llvm::Value* Lanes::vector(llvm::Value* lifted) const {
  const Shape& shape = shape_of(lifted);
  if (!shape.is_affine()) return emitted(lifted);
  llvm::Type* type = lifted->getType();
  const bool is_constant = type->isIntegerTy() && shape.known_bits == type->getIntegerBitWidth();
  llvm::Value* result = splat(is_constant ? llvm::ConstantInt::get(type, shape.low_bits) : emitted(lifted));
  if (shape.is_uniform()) return result;
  result = ir_.CreateAdd(result, constants(type, shape.offsets));
  if (!shape.wrap) return result;
  llvm::Value* wraps = ir_.CreateICmpUGT(constants(ir_.getInt32Ty(), shape.wrap->distances), splat(headroom(lifted)));
  return ir_.CreateSelect(wraps, ir_.CreateAdd(result, splat(ir_.getInt64(shape.wrap->step))), result);
}

llvm::Constant* Lanes::constants(llvm::Type* element, const LaneOffsets& values) const {
  llvm::SmallVector<llvm::Constant*, kWarpSize> lanes;
  for (const std::int64_t value : values) {
    lanes.push_back(llvm::ConstantInt::get(element, llvm::APInt(64, value).trunc(element->getIntegerBitWidth())));
  }
  return llvm::ConstantVector::get(lanes);
}

LaneOffsets Lanes::steps(std::int64_t step) const {
  LaneOffsets offsets(width_);
  for (unsigned lane = 0; lane < width_; ++lane) offsets[lane] = lane * step;
  return offsets;
}

llvm::Value* Lanes::thread_indices() const {
  return ir_.CreateAdd(splat(first_thread_), constants(ir_.getInt32Ty(), steps(1)));
}

llvm::Value* Lanes::bits(llvm::Value* mask) const {
  return ir_.CreateZExt(ir_.CreateBitCast(mask, ir_.getIntNTy(width_)), ir_.getInt32Ty());
}

llvm::Value* Lanes::from_bits(llvm::Value* bits) const {
  return ir_.CreateBitCast(ir_.CreateTrunc(bits, ir_.getIntNTy(width_)), vector_type(ir_.getInt1Ty()));
}

llvm::Value* Lanes::any(llvm::Value* mask) const {
  return ir_.CreateIsNotNull(ir_.CreateBitCast(mask, ir_.getIntNTy(width_)));
}

llvm::Value* Lanes::all(llvm::Value* mask) const {
  llvm::Type* type = ir_.getIntNTy(width_);
  return ir_.CreateICmpEQ(ir_.CreateBitCast(mask, type), llvm::Constant::getAllOnesValue(type));
}

llvm::Value* Lanes::both(llvm::Value* mask, llvm::Value* condition) const {
  if (llvm::PatternMatch::match(mask, llvm::PatternMatch::m_AllOnes())) return condition;
  return ir_.CreateLogicalAnd(mask, condition);
}

void Lanes::for_each_active(llvm::Value* mask, llvm::function_ref<void(llvm::Value*)> body) const {
  llvm::Value* active = bits(mask);
  llvm::BasicBlock* before = ir_.GetInsertBlock();
  llvm::BasicBlock* loop = llvm::BasicBlock::Create(ir_.getContext(), "lane", before->getParent());
  ir_.CreateBr(loop);
  ir_.SetInsertPoint(loop);
  llvm::PHINode* left = ir_.CreatePHI(ir_.getInt32Ty(), 2);
  body(ir_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, ir_.getTrue()));
  llvm::Value* rest = ir_.CreateAnd(left, ir_.CreateSub(left, ir_.getInt32(1)));
  left->addIncoming(active, before);
  left->addIncoming(rest, ir_.GetInsertBlock());
  llvm::BasicBlock* after = llvm::BasicBlock::Create(ir_.getContext(), "", before->getParent());
  ir_.CreateCondBr(ir_.CreateIsNotNull(rest), loop, after);
  ir_.SetInsertPoint(after);
}

llvm::AllocaInst* Lanes::variable(llvm::Type* type) const {
  llvm::BasicBlock& entry = ir_.GetInsertBlock()->getParent()->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

llvm::Value* Lanes::scratch(unsigned index) {
  constexpr unsigned kMaxAccessBytes = 64;
  while (scratch_.size() <= index) {
    llvm::AllocaInst* slot = variable(llvm::ArrayType::get(ir_.getInt8Ty(), width_ * kMaxAccessBytes));
    slot->setAlignment(llvm::Align(32));
    scratch_.push_back(slot);
  }
  return scratch_[index];
}

}  // namespace twinwarp::sim::schedule::warp
