#include "backend_sim/schedule/warp/divergence.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include "backend_sim/schedule/waits.h"

namespace twinwarp::sim::schedule::warp {

Divergence::Divergence(BlockOrder& block_order, const WarpTarget& target, unsigned width)
    : block_order_(block_order), target_(target), width_(width) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const llvm::BasicBlock* block : block_order.blocks()) {
      for (const llvm::Instruction& instruction : *block) changed |= update(instruction);
    }
  }
  find_splits();
}

const Shape& Divergence::shape_of(const llvm::Value* value) const {
  const auto [entry, is_new] = shapes_.try_emplace(value);
  if (is_new && !llvm::isa<llvm::Instruction>(value)) {
    const auto* number = llvm::dyn_cast<llvm::ConstantInt>(value);
    const bool is_tracked = number && number->getBitWidth() <= 64;
    entry->second = is_tracked ? Shape::constant(number->getZExtValue(), number->getBitWidth()) : Shape::uniform();
  }
  return entry->second;
}

bool Divergence::update(const llvm::Instruction& instruction) {
  if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction)) {
    if (branch->isUnconditional() || shape_of(branch->getCondition()).is_uniform()) return false;
    if (!divergent_branches_.insert(branch).second) return false;
    block_order_.mark_divergent(branch->getParent());
    return true;
  }
  if (instruction.getType()->isVoidTy()) return false;
  Shape& shape = shapes_[&instruction];
  if (shape.kind == Shape::Kind::kVarying) return false;
  // Only phis merge with their previous shape. That guarantees termination, and every other shape follows from its
  // operands.
  Shape inferred = llvm::isa<llvm::PHINode>(instruction) ? merge(shape, infer(instruction)) : infer(instruction);
  if (inferred == shape) return false;
  shape = std::move(inferred);
  return true;
}

Shape Divergence::infer(const llvm::Instruction& instruction) const {
  if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) return infer_phi(*phi);
  if (const auto mark = mark_of(&instruction)) return infer_mark(*mark, llvm::cast<llvm::CallInst>(instruction));
  if (instruction.mayReadOrWriteMemory()) return Shape::varying();

  std::vector<const Shape*> operands;
  for (const llvm::Value* operand : instruction.operand_values()) {
    operands.push_back(&shape_of(operand));
    if (!operands.back()->is_affine()) return Shape::varying();
  }
  return shape_of_operation(instruction, operands, width_);
}

Shape Divergence::infer_phi(const llvm::PHINode& phi) const {
  if (block_order_.node_of(phi.getParent()).is_join) return Shape::varying();
  Shape shape;
  for (const llvm::Value* incoming : phi.incoming_values()) {
    if (!llvm::isa<llvm::UndefValue>(incoming)) shape = merge(shape, shape_of(incoming));
  }
  return shape.kind == Shape::Kind::kUnseen ? Shape::varying() : shape;
}

Shape Divergence::infer_mark(Mark mark, const llvm::CallInst& call) const {
  const auto threads = static_cast<std::uint32_t>(target_.block.volume());
  switch (mark) {
    case Mark::kThreadIndex:
      return shape_of_axis(Axis(Dim3(threads), 0), threads, width_);
    case Mark::kThreadId:
      return shape_of_axis(Axis(target_.block, immediate_of(call)), threads, width_);
    case Mark::kResolve:
      return shape_of(MemoryCall(call).address);
    case Mark::kLoad: {
      const MemoryCall load(call);
      const bool is_one_cell =
          shape_of(load.address).is_uniform() && !may_be_local(load.access.space, target_.footprint);
      return is_one_cell ? Shape::uniform() : Shape::varying();
    }
    case Mark::kCollective: {
      const CollectiveCall collective(call);
      const bool is_broadcast = can_exchange(collective) && (collective.kind != NativeKind::kShuffle ||
                                                             shape_of(collective.operands[2]).is_uniform());
      return is_broadcast ? Shape::uniform() : Shape::varying();
    }
    case Mark::kPerStrand:
      return Shape::varying();
    default:
      return Shape::uniform();
  }
}

bool Divergence::can_exchange(const CollectiveCall& collective) const {
  return has_vector_form(collective.kind) && shape_of(collective.operands[0]).is_uniform();
}

bool Divergence::may_split_at(const llvm::Instruction& wait) const {
  const std::optional<Mark> mark = mark_of(&wait);
  // Once a warp is split, a collective may complete for only some lanes of a strand.
  if (mark == Mark::kCollective || mark == Mark::kActiveMask) return may_split_;
  return mark != Mark::kPause && !block_order_.is_convergent(wait.getParent());
}

void Divergence::find_splits() {
  std::vector<const llvm::Instruction*> waits;
  for (const llvm::BasicBlock* block : block_order_.blocks()) {
    for (const llvm::Instruction& instruction : *block) {
      if (!is_wait(instruction) || mark_of(&instruction) == Mark::kPause) continue;
      waits.push_back(&instruction);
      may_split_ |= mark_of(&instruction) != Mark::kActiveMask && !block_order_.is_convergent(block);
    }
  }
  for (const llvm::Instruction* wait : waits) {
    if (may_split_at(*wait)) block_order_.mark_splitting(wait->getParent());
  }
}

}  // namespace twinwarp::sim::schedule::warp
