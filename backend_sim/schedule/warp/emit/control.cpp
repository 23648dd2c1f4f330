#include "backend_sim/schedule/warp/emit/control.h"

#include "backend_sim/schedule/look_ups.h"
#include "backend_sim/schedule/warp/emit/widen.h"

namespace twinwarp::sim::schedule::warp::emit {
namespace {

// State that passes between blocks is kept in allocas, which are promoted to phis afterwards. Each is cleared where its
// live range begins, so that no stale value appears live around a loop or across a wait.
class KernelEmitter {
 public:
  KernelEmitter(const BlockOrder& block_order, const WarpTarget& target, Lanes& lanes, memory::Memory& memory,
                StrandIr& strand)
      : block_order_(block_order),
        target_(target),
        lanes_(lanes),
        ir_(lanes.ir()),
        memory_(memory),
        strand_(strand),
        mask_type_(lanes.vector_type(ir_.getInt1Ty())) {}

  void run() {
    const auto threads = static_cast<std::uint32_t>(target_.block.volume());
    llvm::Value* mask = llvm::Constant::getAllOnesValue(mask_type_);
    if (threads % lanes_.width() != 0) {
      mask = ir_.CreateICmpULT(lanes_.thread_indices(), lanes_.splat(ir_.getInt32(threads)));
    }
    strand_.start(mask);
    emit_tree(block_order_.entry(), mask);
  }

 private:
  // The lanes of `mask` for which `condition` holds. The condition is a vector, an i1, or null for all lanes.
  struct Edge {
    llvm::Value* mask;
    llvm::Value* condition = nullptr;
  };

  struct PhiVariables {
    llvm::AllocaInst* value = nullptr;
    llvm::AllocaInst* headroom = nullptr;
  };

  llvm::Value* load(llvm::AllocaInst* variable) { return ir_.CreateLoad(variable->getAllocatedType(), variable); }
  llvm::BasicBlock* new_block() {
    return llvm::BasicBlock::Create(ir_.getContext(), "", ir_.GetInsertBlock()->getParent());
  }

  // The mask of lanes that have reached the node. If the node has no mask of its own, an i1 that says whether it was
  // reached.
  llvm::AllocaInst* arrivals(const Node& node) {
    llvm::AllocaInst*& variable = arrivals_[&node];
    if (!variable) variable = lanes_.variable(node.has_own_mask ? mask_type_ : ir_.getInt1Ty());
    return variable;
  }

  PhiVariables variables_of(llvm::PHINode& phi) {
    PhiVariables& variables = phis_[&phi];
    const Shape& shape = lanes_.shape_of(&phi);
    if (!variables.value) {
      variables.value = lanes_.variable(shape.is_affine() ? phi.getType() : lanes_.vector_type(phi.getType()));
      if (shape.wrap) variables.headroom = lanes_.variable(ir_.getInt32Ty());
    }
    return variables;
  }

  void clear(const Node& node) {
    ir_.CreateStore(llvm::Constant::getNullValue(arrivals(node)->getAllocatedType()), arrivals(node));
    for (llvm::PHINode& phi : node.block->phis()) {
      const PhiVariables variables = variables_of(phi);
      for (llvm::AllocaInst* variable : {variables.value, variables.headroom}) {
        if (variable) ir_.CreateStore(llvm::PoisonValue::get(variable->getAllocatedType()), variable);
      }
    }
  }

  void read_phis(llvm::BasicBlock& block) {
    for (llvm::PHINode& phi : block.phis()) {
      const PhiVariables variables = variables_of(phi);
      lanes_.define(&phi, {load(variables.value)});
      if (variables.headroom) lanes_.define_headroom(&phi, load(variables.headroom));
    }
  }

  // Emits a node, and then the nodes that it dominates.
  void emit_tree(const Node& node, llvm::Value* mask) {
    if (!node.loop) read_phis(*node.block);
    if (&node == node.region->head) clear(node);
    for (const Node* next : node.dominated) clear(*next);
    if (node.loop) {
      emit_loop(*node.loop->head, mask);
    } else {
      emit_block(*node.block, mask);
    }
    for (const Node* next : node.dominated) emit_if_reached(*next, mask);
  }

  void emit_if_reached(const Node& node, llvm::Value* dominator_mask) {
    llvm::Value* mask = node.has_own_mask ? strand_.remove_split_lanes(load(arrivals(node))) : dominator_mask;
    if (node.always_follows && !(node.has_own_mask && strand_.may_split())) return emit_tree(node, mask);

    llvm::BasicBlock* reached = new_block();
    llvm::BasicBlock* after = new_block();
    ir_.CreateCondBr(node.has_own_mask ? lanes_.any(mask) : load(arrivals(node)), reached, after);
    ir_.SetInsertPoint(reached);
    emit_tree(node, mask);
    ir_.CreateBr(after);
    after->moveAfter(ir_.GetInsertBlock());
    ir_.SetInsertPoint(after);
  }

  void emit_loop(const Node& head, llvm::Value* entry_mask) {
    if (head.has_own_mask) ir_.CreateStore(entry_mask, arrivals(head));
    llvm::BasicBlock* round = new_block();
    ir_.CreateBr(round);
    ir_.SetInsertPoint(round);
    emit_tree(head, head.has_own_mask ? load(arrivals(head)) : entry_mask);

    llvm::Value* again = load(arrivals(head));
    if (head.has_own_mask) {
      llvm::Value* mask = strand_.remove_split_lanes(again);
      ir_.CreateStore(mask, arrivals(head));
      again = lanes_.any(mask);
    }
    llvm::BasicBlock* after = new_block();
    ir_.CreateCondBr(again, round, after);
    ir_.SetInsertPoint(after);
  }

  void emit_block(llvm::BasicBlock& block, llvm::Value* mask) {
    for (llvm::Instruction& instruction : llvm::make_range(block.getFirstNonPHIIt(), std::prev(block.end()))) {
      ir_.SetCurrentDebugLocation(instruction.getDebugLoc());
      if (const std::optional<Mark> mark = mark_of(&instruction)) {
        emit_mark(*mark, llvm::cast<llvm::CallInst>(instruction), mask);
      } else if (table_of(instruction) && !lanes_.shape_of(&instruction).is_affine()) {
        emit_look_up(instruction);
      } else {
        widen(lanes_, instruction, mask);
      }
    }

    auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
    if (!branch) return strand_.end_lanes(mask);
    if (branch->isUnconditional() || branch->getSuccessor(0) == branch->getSuccessor(1)) {
      return emit_edge(block, *branch->getSuccessor(0), {mask});
    }
    llvm::Value* condition = lanes_.emitted(branch->getCondition());
    emit_edge(block, *branch->getSuccessor(0), {mask, condition});
    emit_edge(block, *branch->getSuccessor(1), {mask, ir_.CreateNot(condition)});
  }

  void emit_look_up(const llvm::Instruction& look_up) {
    const llvm::Instruction* partner = partner_of(look_up);
    if (partner && partner->comesBefore(&look_up)) return;
    llvm::SmallVector<llvm::Constant*, 2> tables = {table_of(look_up)};
    if (partner) tables.push_back(table_of(*partner));
    const auto found =
        look_up_lanes(ir_, tables, lanes_.vector(look_up.getOperand(1)), lanes_.scratch(1), target_.unit);
    lanes_.define(&look_up, {found[0]});
    if (partner) lanes_.define(partner, {found[1]});
  }

  void emit_mark(Mark mark, llvm::CallInst& call, llvm::Value* mask) {
    BlockIr& block = lanes_.block();
    switch (mark) {
      case Mark::kBlock:
        return lanes_.define(&call, {block.block()});
      case Mark::kContextField:
        return lanes_.define(&call, {block.field(call.getType(), immediate_of(call))});
      case Mark::kParameter:
        return lanes_.define(&call, {block.parameter(call.getType(), immediate_of(call))});
      case Mark::kThreadIndex:
        return emit_coordinate(call, Axis(Dim3(target_.block.volume()), 0));
      case Mark::kThreadId:
        return emit_coordinate(call, Axis(target_.block, immediate_of(call)));
      case Mark::kLoad:
      case Mark::kStore:
        return memory_.emit(call, mask);
      case Mark::kNoteLoop:
        return block.note_loop(immediate_of(call));
      case Mark::kIsWatched:
        return lanes_.define(&call, {block.is_watched()});
      case Mark::kPerStrand:
        return lanes_.define(&call, emit_per_strand(PerStrandCall(call), mask));
      case Mark::kResolve:  // Lowered at its use.
      case Mark::kExit:     // Lowered at the `unreachable` that follows.
        return;
      default:
        return strand_.wait(call, mask);
    }
  }

  Lanes::Values emit_per_strand(const PerStrandCall& call, llvm::Value* mask) {
    const auto emit = [&] {
      Lanes::Values operands;
      for (llvm::Value* operand : call.operands)
        operands.push_back(lanes_.shape_of(operand).is_uniform() ? lanes_.emitted(operand) : lanes_.vector(operand));
      return lanes_.block().call_per_strand(call, lanes_.first_thread(), lanes_.bits(mask), operands,
                                            lanes_.vector_type(ir_.getInt32Ty()));
    };
    if (call.timing != StrandTiming::kIfSet) return emit();
    llvm::Value* set = lanes_.both(mask, ir_.CreateIsNotNull(ir_.CreateFreeze(lanes_.vector(call.operands[0]))));
    lanes_.block().branch(ir_.CreateNot(lanes_.any(set)), [] {}, emit);
    return {};
  }

  void emit_coordinate(const llvm::CallInst& call, Axis axis) {
    llvm::Value* value = lanes_.shape_of(&call).is_affine() ? lanes_.first_thread() : lanes_.thread_indices();
    value = ir_.CreateUDiv(value, llvm::ConstantInt::get(value->getType(), axis.divisor));
    if (axis.modulus) value = ir_.CreateURem(value, llvm::ConstantInt::get(value->getType(), axis.modulus));
    lanes_.define(&call, {value});
  }

  llvm::Value* lanes_on(const Edge& edge) {
    if (!edge.condition) return edge.mask;
    if (edge.condition->getType()->isVectorTy()) return lanes_.both(edge.mask, edge.condition);
    return ir_.CreateSelect(edge.condition, edge.mask, llvm::Constant::getNullValue(mask_type_));
  }

  // If all lanes reach a node or none do, the last edge to it that executes is the one taken. So only a join must keep
  // the values of earlier edges.
  void emit_edge(llvm::BasicBlock& from, llvm::BasicBlock& to, const Edge& edge) {
    const Node* node = block_order_.target_of(&from, &to);
    if (!node) return strand_.end_lanes(lanes_on(edge));
    if (node->has_own_mask) {
      ir_.CreateStore(ir_.CreateOr(lanes_on(edge), load(arrivals(*node))), arrivals(*node));
    } else {
      const bool is_uniform = edge.condition && !edge.condition->getType()->isVectorTy();
      ir_.CreateStore(is_uniform ? edge.condition : ir_.getTrue(), arrivals(*node));
    }

    for (llvm::PHINode& phi : to.phis()) {
      llvm::Value* incoming = phi.getIncomingValueForBlock(&from);
      const PhiVariables variables = variables_of(phi);
      llvm::Value* value = lanes_.shape_of(&phi).is_affine() ? lanes_.emitted(incoming) : lanes_.vector(incoming);
      if (node->is_join) value = ir_.CreateSelect(lanes_on(edge), value, load(variables.value));
      ir_.CreateStore(value, variables.value);
      if (variables.headroom) ir_.CreateStore(lanes_.headroom(incoming), variables.headroom);
    }
  }

  const BlockOrder& block_order_;
  const WarpTarget& target_;
  Lanes& lanes_;
  llvm::IRBuilder<>& ir_;
  memory::Memory& memory_;
  StrandIr& strand_;
  llvm::Type* mask_type_;
  llvm::DenseMap<const Node*, llvm::AllocaInst*> arrivals_;
  llvm::DenseMap<const llvm::PHINode*, PhiVariables> phis_;
};

}  // namespace

void emit_kernel(const BlockOrder& block_order, const WarpTarget& target, Lanes& lanes, memory::Memory& memory,
                 StrandIr& strand) {
  KernelEmitter(block_order, target, lanes, memory, strand).run();
}

}  // namespace twinwarp::sim::schedule::warp::emit
