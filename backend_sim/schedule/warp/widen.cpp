#include "schedule/warp/widen.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace twinwarp::sim {
namespace {

using Values = Lanes::Values;

// Flags hold for the threads that ran the instruction, and masked lanes run it too.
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

llvm::Value* room_after(Lanes& lanes, llvm::Instruction& instruction, const Wrap& wrap) {
  for (llvm::Value* operand : instruction.operand_values()) {
    if (lanes.shape_of(operand).wrap) return lanes.room(operand);
  }
  llvm::IRBuilder<>& ir = lanes.ir();
  const std::uint32_t least = llvm::isa<llvm::SExtInst>(instruction) ? 0x80000000 : 0;
  llvm::Value* base = lanes.held(instruction.getOperand(0));
  return wrap.step > 0 ? ir.CreateSub(base, ir.getInt32(least)) : ir.CreateSub(ir.getInt32(least - 1), base);
}

void emit_once(Lanes& lanes, llvm::Instruction& instruction) {
  Values operands;
  for (llvm::Value* operand : instruction.operand_values()) operands.push_back(lanes.held(operand));
  lanes.define(&instruction, fields_of(lanes.ir(), copy_with(lanes.ir(), instruction, operands)));
  if (const auto& wrap = lanes.shape_of(&instruction).wrap) {
    lanes.define_room(&instruction, room_after(lanes, instruction, *wrap));
  }
}

// No host has a vector integer division. A double holds the quotient of two 32-bit numbers closely enough to truncate.
llvm::Value* divide_as_doubles(Lanes& lanes, unsigned opcode, llvm::Value* a, llvm::Value* b) {
  llvm::IRBuilder<>& ir = lanes.ir();
  const bool is_signed = opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::SRem;
  const auto to_double = [&](llvm::Value* value) {
    return ir.CreateCast(is_signed ? llvm::Instruction::SIToFP : llvm::Instruction::UIToFP, value,
                         lanes.vector_type(ir.getDoubleTy()));
  };
  llvm::Value* quotient = ir.CreateCast(is_signed ? llvm::Instruction::FPToSI : llvm::Instruction::FPToUI,
                                        ir.CreateFDiv(to_double(a), to_double(b)), a->getType());
  const bool is_division = opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::UDiv;
  return is_division ? quotient : ir.CreateSub(a, ir.CreateMul(quotient, b));
}

llvm::Value* widen_intrinsic(Lanes& lanes, llvm::IntrinsicInst& call) {
  const llvm::Intrinsic::ID id = call.getIntrinsicID();
  if (!llvm::isTriviallyVectorizable(id) || call.getType()->isStructTy()) return nullptr;
  Values arguments;
  for (llvm::Value* argument : call.args()) {
    const bool stays_scalar = llvm::isVectorIntrinsicWithScalarOpAtArg(id, arguments.size(), nullptr);
    if (stays_scalar && !lanes.shape_of(argument).is_uniform()) return nullptr;
    arguments.push_back(stays_scalar ? lanes.held(argument) : lanes.vector(argument));
  }
  return lanes.ir().CreateIntrinsic(lanes.vector_type(call.getType()), id, arguments);
}

// Null if it has no vector form.
llvm::Value* as_vector(Lanes& lanes, llvm::Instruction& instruction) {
  if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) return widen_intrinsic(lanes, *call);
  if (!llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CastInst, llvm::CmpInst, llvm::SelectInst,
                 llvm::FreezeInst>(instruction)) {
    return nullptr;
  }
  const bool may_trap = instruction.isIntDivRem() && !llvm::isa<llvm::Constant>(instruction.getOperand(1));
  if (may_trap && instruction.getType()->getIntegerBitWidth() > 32) return nullptr;

  Values operands;
  for (llvm::Value* operand : instruction.operand_values()) {
    const bool is_condition = llvm::isa<llvm::SelectInst>(instruction) && operands.empty();
    operands.push_back(is_condition && lanes.shape_of(operand).is_uniform() ? lanes.held(operand)
                                                                            : lanes.vector(operand));
  }
  if (may_trap) return divide_as_doubles(lanes, instruction.getOpcode(), operands[0], operands[1]);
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

void for_each_active_lane(Lanes& lanes, llvm::Value* mask, llvm::function_ref<void(llvm::Value*)> body) {
  llvm::IRBuilder<>& ir = lanes.ir();
  llvm::Value* active = lanes.bits(mask);
  llvm::BasicBlock* before = ir.GetInsertBlock();
  llvm::BasicBlock* loop = llvm::BasicBlock::Create(ir.getContext(), "lane", before->getParent());
  ir.CreateBr(loop);
  ir.SetInsertPoint(loop);
  llvm::PHINode* left = ir.CreatePHI(ir.getInt32Ty(), 2);
  body(ir.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, ir.getTrue()));
  llvm::Value* rest = ir.CreateAnd(left, ir.CreateSub(left, ir.getInt32(1)));
  left->addIncoming(active, before);
  left->addIncoming(rest, ir.GetInsertBlock());
  llvm::BasicBlock* after = llvm::BasicBlock::Create(ir.getContext(), "", before->getParent());
  ir.CreateCondBr(ir.CreateIsNotNull(rest), loop, after);
  ir.SetInsertPoint(after);
}

// A kResolve mark is lowered here, at its use, one lane at a time.
void emit_for_each_lane(Lanes& lanes, llvm::Instruction& instruction, llvm::Value* mask) {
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
    readers.emplace_back([&lanes, &ir, operand, cell, array](llvm::Value* lane) {
      llvm::Value* value = array ? array->read(lane) : lanes.held(operand);
      return cell ? lanes.block().resolve(*cell, value, ir.CreateAdd(lanes.first_thread(), lane)) : value;
    });
  }

  std::vector<LaneArray> results;
  for_each_active_lane(lanes, mask, [&](llvm::Value* lane) {
    Values operands;
    for (const auto& read : readers) operands.push_back(read(lane));
    llvm::Instruction* copy = copy_with(ir, instruction, operands);
    if (instruction.use_empty()) return;
    for (llvm::Value* field : fields_of(ir, copy))
      results.emplace_back(lanes, slots++, field->getType()).write(lane, field);
  });
  Values fields;
  for (const LaneArray& result : results) fields.push_back(result.read_all());
  lanes.define(&instruction, fields);
}

}  // namespace

void widen(Lanes& lanes, llvm::Instruction& instruction, llvm::Value* mask) {
  if (auto* extract = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction)) {
    lanes.define(extract, {lanes.held(extract->getAggregateOperand(), extract->getIndices()[0])});
  } else if (llvm::isa<llvm::FenceInst>(instruction) || lanes.shape_of(&instruction).is_affine()) {
    emit_once(lanes, instruction);
  } else if (llvm::Value* vector = as_vector(lanes, instruction)) {
    lanes.define(&instruction, {vector});
  } else {
    emit_for_each_lane(lanes, instruction, mask);
  }
}

}  // namespace twinwarp::sim
