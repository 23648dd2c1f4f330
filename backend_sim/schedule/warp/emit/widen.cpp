#include "backend_sim/schedule/warp/emit/widen.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "backend_sim/schedule/warp/emit/division.h"

namespace twinwarp::sim::schedule::warp::emit {
namespace {

using Values = Lanes::Values;

// Poison-generating flags hold only for the threads that ran the instruction, but inactive lanes now run it too.
llvm::Instruction* copy_with(llvm::IRBuilder<>& ir, const llvm::Instruction& instruction, const Values& operands) {
  llvm::Instruction* copy = ir.Insert(instruction.clone());
  for (unsigned i = 0; i < operands.size(); ++i) copy->setOperand(i, operands[i]);
  copy->dropPoisonGeneratingAnnotations();
  return copy;
}

Values fields_of(llvm::IRBuilder<>& ir, llvm::Value* value) {
  if (value->getType()->isVoidTy()) return {};
  if (!value->getType()->isStructTy()) return {value};
  Values fields;
  for (unsigned i = 0; i < value->getType()->getStructNumElements(); ++i) {
    fields.push_back(ir.CreateExtractValue(value, i));
  }
  return fields;
}

llvm::Value* headroom_after(Lanes& lanes, llvm::Instruction& instruction, const Wrap& wrap) {
  for (llvm::Value* operand : instruction.operand_values()) {
    if (lanes.shape_of(operand).wrap) return lanes.headroom(operand);
  }
  llvm::IRBuilder<>& ir = lanes.ir();
  const std::uint32_t min = llvm::isa<llvm::SExtInst>(instruction) ? 0x80000000 : 0;
  llvm::Value* base = lanes.emitted(instruction.getOperand(0));
  return wrap.step > 0 ? ir.CreateSub(base, ir.getInt32(min)) : ir.CreateSub(ir.getInt32(min - 1), base);
}

void emit_once(Lanes& lanes, llvm::Instruction& instruction) {
  Values operands;
  for (llvm::Value* operand : instruction.operand_values()) operands.push_back(lanes.emitted(operand));
  lanes.define(&instruction, fields_of(lanes.ir(), copy_with(lanes.ir(), instruction, operands)));
  if (const auto& wrap = lanes.shape_of(&instruction).wrap) {
    lanes.define_headroom(&instruction, headroom_after(lanes, instruction, *wrap));
  }
}

llvm::Value* widen_intrinsic(Lanes& lanes, llvm::IntrinsicInst& call) {
  const llvm::Intrinsic::ID id = call.getIntrinsicID();
  if (!llvm::isTriviallyVectorizable(id) || call.getType()->isStructTy()) return nullptr;
  Values arguments;
  for (llvm::Value* argument : call.args()) {
    const bool stays_scalar = llvm::isVectorIntrinsicWithScalarOpAtArg(id, arguments.size(), nullptr);
    if (stays_scalar && !lanes.shape_of(argument).is_uniform()) return nullptr;
    arguments.push_back(stays_scalar ? lanes.emitted(argument) : lanes.vector(argument));
  }
  return lanes.ir().CreateIntrinsic(lanes.vector_type(call.getType()), id, arguments);
}

// Null if the instruction has no vector form.
llvm::Value* as_vector(Lanes& lanes, llvm::Instruction& instruction) {
  if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) return widen_intrinsic(lanes, *call);
  if (!llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CastInst, llvm::CmpInst, llvm::SelectInst,
                 llvm::FreezeInst>(instruction)) {
    return nullptr;
  }
  const bool may_trap = instruction.isIntDivRem() && !llvm::isa<llvm::Constant>(instruction.getOperand(1));
  if (may_trap) return instruction.getType()->getIntegerBitWidth() > 32 ? nullptr : divide_lanes(lanes, instruction);

  Values operands;
  for (llvm::Value* operand : instruction.operand_values()) {
    const bool is_condition = llvm::isa<llvm::SelectInst>(instruction) && operands.empty();
    operands.push_back(is_condition && lanes.shape_of(operand).is_uniform() ? lanes.emitted(operand)
                                                                            : lanes.vector(operand));
  }
  llvm::Instruction* wide = copy_with(lanes.ir(), instruction, operands);
  wide->mutateType(lanes.vector_type(instruction.getType()));
  return wide;
}

// A vector in scratch memory, where its lanes can be indexed.
class LaneArray {
 public:
  LaneArray(Lanes& lanes, unsigned slot, llvm::Type* element)
      : lanes_(lanes),
        ir_(lanes.ir()),
        memory_(lanes.scratch(slot)),
        element_(element),
        stored_(element->isIntegerTy() ? ir_.getIntNTy(llvm::PowerOf2Ceil(std::max(8U, element->getIntegerBitWidth())))
                                       : element) {}

  void write_all(llvm::Value* vector) const {
    ir_.CreateAlignedStore(ir_.CreateZExtOrBitCast(vector, lanes_.vector_type(stored_)), memory_, llvm::Align(32));
  }
  llvm::Value* read_all() const {
    llvm::Value* stored = ir_.CreateAlignedLoad(lanes_.vector_type(stored_), memory_, llvm::Align(32));
    return ir_.CreateTruncOrBitCast(stored, lanes_.vector_type(element_));
  }
  void write(llvm::Value* lane, llvm::Value* value) const {
    ir_.CreateStore(ir_.CreateZExtOrBitCast(value, stored_), ir_.CreateGEP(stored_, memory_, lane));
  }
  llvm::Value* read(llvm::Value* lane) const {
    return ir_.CreateTruncOrBitCast(ir_.CreateLoad(stored_, ir_.CreateGEP(stored_, memory_, lane)), element_);
  }

 private:
  Lanes& lanes_;
  llvm::IRBuilder<>& ir_;
  llvm::Value* memory_;
  llvm::Type* element_;
  llvm::Type* stored_;
};

// A kResolve mark is lowered here, at its use, one lane at a time. With `own_cell`, all lanes use that location
// instead, which no other worker can reach.
void emit_for_each_lane(Lanes& lanes, llvm::Instruction& instruction, llvm::Value* mask,
                        llvm::Value* own_cell = nullptr) {
  llvm::IRBuilder<>& ir = lanes.ir();
  unsigned slots = 0;
  std::vector<std::function<llvm::Value*(llvm::Value*)>> readers;
  for (llvm::Value* operand : instruction.operand_values()) {
    std::optional<MemoryCall> cell;
    if (mark_of(operand) == Mark::kResolve) operand = cell.emplace(*llvm::cast<llvm::CallInst>(operand)).address;
    std::optional<LaneArray> array;
    if (!lanes.shape_of(operand).is_uniform()) {
      array.emplace(lanes, slots++, operand->getType()).write_all(lanes.vector(operand));
    }
    readers.emplace_back([&lanes, &ir, operand, cell, array, own_cell](llvm::Value* lane) {
      if (cell && own_cell) return own_cell;
      llvm::Value* value = array ? array->read(lane) : lanes.emitted(operand);
      return cell ? lanes.block().resolve(*cell, value, ir.CreateAdd(lanes.first_thread(), lane)) : value;
    });
  }

  std::vector<LaneArray> results;
  lanes.for_each_active(mask, [&](llvm::Value* lane) {
    Values operands;
    for (const auto& read : readers) operands.push_back(read(lane));
    llvm::Instruction* copy = copy_with(ir, instruction, operands);
    if (own_cell && copy->isAtomic()) llvm::setAtomicSyncScopeID(copy, llvm::SyncScope::SingleThread);
    if (instruction.use_empty()) return;
    for (llvm::Value* field : fields_of(ir, copy))
      results.emplace_back(lanes, slots++, field->getType()).write(lane, field);
  });
  Values fields;
  for (const LaneArray& result : results) fields.push_back(result.read_all());
  lanes.define(&instruction, fields);
}

// Each locked instruction waits for its cache line before the next begins. Prefetching overlaps those misses.
void prefetch_atomic_targets(Lanes& lanes, const llvm::Instruction& instruction, llvm::Value* mask) {
  if (instruction.getNumOperands() == 0 || mark_of(instruction.getOperand(0)) != Mark::kResolve) return;
  const MemoryCall cell(*llvm::cast<llvm::CallInst>(instruction.getOperand(0)));
  if (is_block_private(cell.access.space) || lanes.shape_of(cell.address).is_affine() || lanes.width() == 1) return;
  llvm::IRBuilder<>& ir = lanes.ir();
  const LaneArray addresses(lanes, 0, ir.getInt64Ty());
  addresses.write_all(lanes.vector(cell.address));
  lanes.for_each_active(mask, [&](llvm::Value* lane) {
    lanes.block().prefetch(lanes.block().pointer(cell.access.space, addresses.read(lane), lanes.first_thread()),
                           /*for_writing=*/true);
  });
}

// The target of an atomic update that all lanes make at one address, for which other workers may contend.
std::optional<MemoryCall> uniform_atomic_target(const Lanes& lanes, const llvm::Instruction& instruction) {
  if (native_kind(instruction) != NativeKind::kAtomic && !llvm::isa<llvm::AtomicRMWInst>(instruction))
    return std::nullopt;
  if (mark_of(instruction.getOperand(0)) != Mark::kResolve) return std::nullopt;
  MemoryCall cell(*llvm::cast<llvm::CallInst>(instruction.getOperand(0)));
  if (!lanes.shape_of(cell.address).is_uniform() || cell.bytes > sizeof(std::uint64_t)) return std::nullopt;
  return cell;
}

// The lanes update a private copy in turn, and one atomic operation publishes the result.
void emit_combined_atomic(Lanes& lanes, llvm::Instruction& instruction, const MemoryCall& cell, llvm::Value* mask) {
  constexpr auto kOrdering = llvm::AtomicOrdering::SequentiallyConsistent;
  llvm::IRBuilder<>& ir = lanes.ir();
  llvm::Value* first_lane = ir.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lanes.bits(mask), ir.getTrue());
  llvm::Value* pointer =
      lanes.block().resolve(cell, lanes.emitted(cell.address), ir.CreateAdd(lanes.first_thread(), first_lane));

  auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
  if (update && update->getOperation() == llvm::AtomicRMWInst::Add && update->use_empty()) {
    llvm::Value* terms = lanes.vector(update->getValOperand());
    terms = ir.CreateSelect(mask, terms, llvm::Constant::getNullValue(terms->getType()));
    copy_with(ir, instruction, {pointer, ir.CreateAddReduce(terms)});
    return;
  }
  if (cell.access.space == Space::kShared) return emit_for_each_lane(lanes, instruction, mask, pointer);

  llvm::Type* word = ir.getIntNTy(8 * cell.bytes);
  llvm::Value* copy = lanes.variable(word);
  llvm::BasicBlock* attempt = llvm::BasicBlock::Create(ir.getContext(), "attempt", ir.GetInsertBlock()->getParent());
  ir.CreateBr(attempt);
  ir.SetInsertPoint(attempt);
  llvm::LoadInst* old = ir.CreateAlignedLoad(word, pointer, llvm::Align(cell.bytes));
  old->setAtomic(llvm::AtomicOrdering::Monotonic);
  ir.CreateStore(old, copy);
  emit_for_each_lane(lanes, instruction, mask, copy);
  llvm::Value* outcome =
      ir.CreateAtomicCmpXchg(pointer, old, ir.CreateLoad(word, copy), llvm::Align(cell.bytes), kOrdering, kOrdering);
  llvm::BasicBlock* after = llvm::BasicBlock::Create(ir.getContext(), "", attempt->getParent());
  ir.CreateCondBr(ir.CreateExtractValue(outcome, 1), after, attempt);
  ir.SetInsertPoint(after);
}

}  // namespace

void widen(Lanes& lanes, llvm::Instruction& instruction, llvm::Value* mask) {
  if (auto* extract = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction)) {
    lanes.define(extract, {lanes.emitted(extract->getAggregateOperand(), extract->getIndices()[0])});
  } else if (llvm::isa<llvm::FenceInst>(instruction) || lanes.shape_of(&instruction).is_affine()) {
    emit_once(lanes, instruction);
  } else if (llvm::Value* vector = as_vector(lanes, instruction)) {
    lanes.define(&instruction, {vector});
  } else if (const std::optional<MemoryCall> cell = uniform_atomic_target(lanes, instruction)) {
    emit_combined_atomic(lanes, instruction, *cell, mask);
  } else {
    prefetch_atomic_targets(lanes, instruction, mask);
    emit_for_each_lane(lanes, instruction, mask);
  }
}

}  // namespace twinwarp::sim::schedule::warp::emit
