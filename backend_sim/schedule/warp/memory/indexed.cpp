#include "backend_sim/schedule/warp/memory/indexed.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/PatternMatch.h>

#include <limits>

#include "backend_sim/schedule/passes.h"
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::schedule::warp::memory {
namespace {

constexpr std::int64_t kMaxScale = 1 << 12;
constexpr std::int64_t kMinIndex = std::numeric_limits<std::int32_t>::min();
constexpr std::int64_t kMaxIndex = std::numeric_limits<std::int32_t>::max();

// How far outside its space an array may appear to start, since the constant parts of an index are folded into its
// base.
constexpr std::int64_t kSlack = 1 << 24;

// The index of the operand that varies between lanes, if the other operand is uniform.
std::optional<unsigned> varying_side(const Lanes& lanes, const llvm::BinaryOperator& operation) {
  if (lanes.shape_of(operation.getOperand(1)).is_uniform()) return 0;
  if (lanes.shape_of(operation.getOperand(0)).is_uniform() && operation.isCommutative()) return 1;
  return std::nullopt;
}

llvm::Value* step_of(llvm::PHINode& pointer, const llvm::Loop& loop) {
  namespace pattern = llvm::PatternMatch;
  llvm::Value* step = nullptr;
  const bool is_stepped = pattern::match(pointer.getIncomingValueForBlock(loop.getLoopLatch()),
                                         pattern::m_c_Add(pattern::m_Specific(&pointer), pattern::m_Value(step)));
  return is_stepped && pointer.getType()->isIntegerTy(64) && step != &pointer ? step : nullptr;
}

}  // namespace

Indexed::Indexed(Lanes& lanes, llvm::Value* indices, bool is_signed)
    : lanes_(&lanes), base_(lanes.ir().getInt64(0)), is_signed_(is_signed) {
  llvm::IRBuilder<>& ir = lanes.ir();
  indices_ = ir.CreateFreeze(ir.CreateIntCast(indices, lanes.vector_type(ir.getInt32Ty()), is_signed));
}

std::optional<Indexed> Indexed::of(Lanes& lanes, llvm::Value* address) {
  llvm::SmallVector<std::pair<const llvm::BinaryOperator*, unsigned>> operations;
  while (const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(address)) {
    const std::optional<unsigned> side = varying_side(lanes, *operation);
    if (!side || operations.size() == tuning::kMaxIndexOperations) return std::nullopt;
    operations.emplace_back(operation, *side);
    address = operation->getOperand(*side);
  }
  if (!llvm::isa<llvm::SExtInst, llvm::ZExtInst>(address)) return std::nullopt;
  llvm::Value* index = llvm::cast<llvm::CastInst>(address)->getOperand(0);
  if (index->getType()->getIntegerBitWidth() > 32) return std::nullopt;

  Indexed indexed(lanes, lanes.vector(index), llvm::isa<llvm::SExtInst>(address));
  for (const auto& [operation, side] : llvm::reverse(operations)) {
    if (!indexed.apply(*operation, operation->getOperand(1 - side))) return std::nullopt;
  }
  return indexed;
}

bool Indexed::apply(const llvm::BinaryOperator& operation, llvm::Value* uniform) {
  llvm::IRBuilder<>& ir = lanes_->ir();
  const llvm::Instruction::BinaryOps opcode = operation.getOpcode();
  if (opcode == llvm::Instruction::Mul || opcode == llvm::Instruction::Shl) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(uniform);
    if (!constant) return false;
    const llvm::APInt factor = opcode == llvm::Instruction::Mul ? constant->getValue()  //
                                                                : llvm::APInt(64, 1) << constant->getValue();
    if (factor.isZero() || factor.ugt(kMaxScale / scale_)) return false;
    scale_ *= factor.getSExtValue();
  } else if (opcode != llvm::Instruction::Add && opcode != llvm::Instruction::Sub) {
    return false;
  }
  base_ = ir.CreateBinOp(opcode, base_, lanes_->emitted(uniform));
  return true;
}

llvm::Value* Indexed::address_of(llvm::Value* base, llvm::Value* index) const {
  llvm::IRBuilder<>& ir = lanes_->ir();
  llvm::Value* wide = ir.CreateIntCast(index, base->getType(), is_signed_);
  return ir.CreateAdd(base, ir.CreateMul(wide, llvm::ConstantInt::get(base->getType(), scale_)));
}

Indexed Indexed::moved_by(std::int64_t bytes) const {
  Indexed moved = *this;
  if (bytes != 0) moved.base_ = lanes_->ir().CreateAdd(base_, lanes_->ir().getInt64(bytes));
  return moved;
}

llvm::Value* Indexed::address_of_first() const {
  return address_of(base_, lanes_->ir().CreateExtractElement(indices_, std::uint64_t{0}));
}

llvm::Value* Indexed::addresses() const { return address_of(lanes_->splat(base_), indices_); }

llvm::Value* Indexed::is_consecutive(unsigned bytes, llvm::Value* mask) const {
  llvm::IRBuilder<>& ir = lanes_->ir();
  if (bytes % scale_ != 0) return ir.getFalse();
  const LaneOffsets steps = lanes_->steps(bytes / scale_);
  llvm::Value* first = ir.CreateExtractElement(indices_, std::uint64_t{0});
  llvm::Value* expected = ir.CreateAdd(lanes_->splat(first), lanes_->constants(ir.getInt32Ty(), steps));
  llvm::Value* mismatches = lanes_->both(mask, ir.CreateICmpNE(indices_, expected));
  llvm::Value* last_start = ir.getInt32(kMaxIndex - steps.back());
  llvm::Value* none_wraps = is_signed_ ? ir.CreateICmpSLE(first, last_start) : ir.CreateICmpULE(first, last_start);
  return ir.CreateAnd(none_wraps, ir.CreateNot(lanes_->any(mismatches)));
}

llvm::Value* Indexed::is_inside(const MemoryCall& access, unsigned alignment, llvm::Value* mask) const {
  llvm::IRBuilder<>& ir = lanes_->ir();
  llvm::Value* offset = lanes_->block().offset_in_space(access.access.space, base_);
  llvm::Value* size = lanes_->block().size_of(access.access.space);
  llvm::Value* is_usual =
      ir.CreateICmpULT(ir.CreateAdd(offset, ir.getInt64(kSlack)), ir.CreateAdd(size, ir.getInt64(2 * kSlack)));

  // The number of elements in a distance, rounded down. The distance must be above -2 * kSlack.
  const auto steps_in = [&](llvm::Value* distance, std::int64_t max) {
    llvm::Value* positive = ir.CreateAdd(distance, ir.getInt64(2 * kSlack * scale_));
    llvm::Value* steps = ir.CreateSub(ir.CreateUDiv(positive, ir.getInt64(scale_)), ir.getInt64(2 * kSlack));
    return ir.CreateTrunc(ir.CreateBinaryIntrinsic(llvm::Intrinsic::smin, steps, ir.getInt64(max)), ir.getInt32Ty());
  };
  llvm::Value* min = ir.CreateNeg(steps_in(offset, is_signed_ ? -kMinIndex : 0));
  llvm::Value* max = steps_in(ir.CreateSub(ir.CreateSub(size, ir.getInt64(access.bytes)), offset), kMaxIndex);
  llvm::Value* mismatches =
      ir.CreateOr(ir.CreateICmpSLT(indices_, lanes_->splat(min)), ir.CreateICmpSGT(indices_, lanes_->splat(max)));

  llvm::Value* low_bits = ir.CreateTrunc(offset, ir.getInt32Ty());
  if (scale_ % alignment == 0) {
    is_usual = ir.CreateAnd(is_usual, ir.CreateIsNull(ir.CreateAnd(low_bits, alignment - 1)));
  } else {
    low_bits = address_of(lanes_->splat(low_bits), indices_);
    mismatches = ir.CreateOr(mismatches, ir.CreateIsNotNull(ir.CreateAnd(low_bits, alignment - 1)));
  }
  return ir.CreateAnd(is_usual, ir.CreateNot(lanes_->any(lanes_->both(mask, mismatches))));
}

void separate_pointer_steps(llvm::Function& kernel, const WarpTarget& target) {
  with_loop_analyses(kernel, [&](llvm::LoopInfo& loops, llvm::ScalarEvolution&) {
    std::vector<std::pair<llvm::PHINode*, const llvm::Loop*>> pointers;
    for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
      for (llvm::PHINode& phi : loop->getHeader()->phis()) {
        if (loop->isLoopSimplifyForm() && step_of(phi, *loop)) pointers.emplace_back(&phi, loop);
      }
    }
    if (pointers.empty()) return;
    BlockOrder block_order(kernel, loops);
    const Divergence divergence(block_order, target, target.unit.lanes);
    std::erase_if(pointers, [&](const auto& found) {
      return divergence.shape_of(found.first).is_affine() ||
             !divergence.shape_of(step_of(*found.first, *found.second)).is_uniform();
    });

    for (const auto& [pointer, loop] : pointers) {
      llvm::Value* step = step_of(*pointer, *loop);
      llvm::IRBuilder<> ir(pointer);
      llvm::PHINode* distance = ir.CreatePHI(ir.getInt64Ty(), 2);
      distance->addIncoming(ir.getInt64(0), loop->getLoopPreheader());
      ir.SetInsertPoint(loop->getLoopLatch()->getTerminator());
      distance->addIncoming(ir.CreateAdd(distance, step), loop->getLoopLatch());
      ir.SetInsertPoint(loop->getHeader()->getFirstInsertionPt());
      pointer->replaceAllUsesWith(ir.CreateAdd(pointer->getIncomingValueForBlock(loop->getLoopPreheader()), distance));
      pointer->eraseFromParent();
    }
  });
}

}  // namespace twinwarp::sim::schedule::warp::memory
