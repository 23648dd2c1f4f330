#include "schedule/block_ir.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace twinwarp::sim {
namespace {

struct SpaceFields {
  std::size_t memory;
  std::size_t bytes;  // 0 for the device's range, which is checked by bits.
};

SpaceFields fields_of(Space space) {
  switch (space) {
    case Space::kShared:
      return {offsetof(BlockContext, shared_memory), offsetof(BlockContext, shared_bytes)};
    case Space::kLocal:
      return {offsetof(BlockContext, local_memory), offsetof(BlockContext, local_bytes)};
    case Space::kParam:
      return {offsetof(BlockContext, parameter_memory), offsetof(BlockContext, parameter_bytes)};
    default:
      return {offsetof(BlockContext, range_memory), 0};
  }
}

}  // namespace

llvm::Value* BlockIr::read_once(llvm::Type* type, llvm::Value* base, std::size_t offset) {
  llvm::Value*& value = reads_[{type, base, offset}];
  if (!value) {
    llvm::IRBuilder<> preamble(preamble_end_);
    llvm::LoadInst* load = preamble.CreateAlignedLoad(type, byte_offset(preamble, base, offset), llvm::Align(1));
    load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(type->getContext(), {}));
    value = load;
  }
  return value;
}

llvm::Value* BlockIr::field(llvm::Type* type, std::size_t offset) { return read_once(type, block_, offset); }

llvm::Value* BlockIr::wide_field(std::size_t offset) {
  return ir_.CreateZExt(field(ir_.getInt32Ty(), offset), ir_.getInt64Ty());
}

llvm::Value* BlockIr::parameter(llvm::Type* type, std::size_t offset) {
  return read_once(type, field(ir_.getPtrTy(), offsetof(BlockContext, parameter_memory)), offset);
}

llvm::Value* BlockIr::offset_in_space(Space space, llvm::Value* address) {
  if (space == Space::kShared) return ir_.CreateSub(address, ir_.getInt64(kSharedStart));
  if (fields_of(space).bytes != 0) return address;
  return ir_.CreateSub(address, field(ir_.getInt64Ty(), offsetof(BlockContext, range_start)));
}

llvm::Value* BlockIr::is_inside(const Extent& extent) {
  llvm::Value* offset = offset_in_space(extent.space, extent.start);
  llvm::Value* misaligned_bits = ir_.getInt64(extent.alignment - 1);
  const SpaceFields fields = fields_of(extent.space);
  if (fields.bytes == 0) {
    llvm::Value* outside_bits = field(ir_.getInt64Ty(), offsetof(BlockContext, outside_range_bits));
    return ir_.CreateIsNull(ir_.CreateAnd(offset, ir_.CreateOr(outside_bits, misaligned_bits)));
  }
  llvm::Value* limit =
      ir_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, wide_field(fields.bytes), ir_.getInt64(extent.bytes - 1));
  return ir_.CreateAnd(ir_.CreateICmpULT(offset, limit), ir_.CreateIsNull(ir_.CreateAnd(offset, misaligned_bits)));
}

llvm::Value* BlockIr::pointer(Space space, llvm::Value* address, llvm::Value* thread) {
  const SpaceFields fields = fields_of(space);
  llvm::Value* memory = field(ir_.getPtrTy(), fields.memory);
  if (space == Space::kLocal) {
    memory =
        ir_.CreatePtrAdd(memory, ir_.CreateMul(ir_.CreateZExt(thread, ir_.getInt64Ty()), wide_field(fields.bytes)));
  }
  return ir_.CreatePtrAdd(memory, offset_in_space(space, address));
}

llvm::Value* BlockIr::resolve(const MemoryCall& access, llvm::Value* address, llvm::Value* thread) {
  const Space space = access.access.space;
  const auto inside = [&] { return Values{pointer(space, address, thread)}; };
  const auto elsewhere = [&] {
    llvm::Value* space_code = ir_.getInt32(static_cast<std::uint32_t>(space));
    return Values{call("resolve", &sim::resolve, ir_.getPtrTy(),
                       {block_, thread, space_code, address, ir_.getInt32(access.bytes)})};
  };
  return choose(is_inside({space, address, access.bytes, access.bytes}), inside, elsewhere)[0];
}

llvm::SmallVector<llvm::Value*> BlockIr::load(const MemoryCall& access, llvm::Value* pointer) {
  const unsigned size = access.bytes / access.count;
  Values elements;
  if (access.access.ordered && access.count > 1) {  // In one piece, as a status word and its value must be.
    llvm::Type* type = llvm::FixedVectorType::get(access.element, access.count);
    llvm::Value* whole = ir_.CreateAlignedLoad(type, pointer, llvm::Align(access.bytes), true);
    for (unsigned i = 0; i < access.count; ++i) elements.push_back(ir_.CreateExtractElement(whole, i));
    return elements;
  }
  for (unsigned i = 0; i < access.count; ++i) {
    elements.push_back(ir_.CreateLoad(access.element, byte_offset(ir_, pointer, i * size), access.access.ordered));
  }
  return elements;
}

void BlockIr::store(const MemoryCall& access, llvm::Value* pointer, llvm::ArrayRef<llvm::Value*> elements) {
  llvm::Value* whole = elements[0];
  if (access.count > 1) {
    whole = llvm::PoisonValue::get(llvm::FixedVectorType::get(access.element, access.count));
    for (unsigned i = 0; i < access.count; ++i) whole = ir_.CreateInsertElement(whole, elements[i], i);
  }
  ir_.CreateAlignedStore(whole, pointer, llvm::Align(access.bytes), access.access.ordered);
}

llvm::CallInst* BlockIr::call_address(llvm::StringRef name, void* address, llvm::Type* result,
                                      llvm::ArrayRef<llvm::Value*> arguments) {
  const std::string symbol = ("device." + name).str();
  natives_[symbol] = address;
  llvm::SmallVector<llvm::Type*> types;
  for (llvm::Value* argument : arguments) types.push_back(argument->getType());
  llvm::Module* module = ir_.GetInsertBlock()->getModule();
  llvm::CallInst* call =
      ir_.CreateCall(module->getOrInsertFunction(symbol, llvm::FunctionType::get(result, types, false)), arguments);
  call->setDoesNotThrow();
  return call;
}

void BlockIr::branch(llvm::Value* is_usual, const Emit& usual, const Emit& rare) {
  const auto giving_nothing = [](const Emit& emit) {
    return [&emit] {
      emit();
      return Values{};
    };
  };
  choose(is_usual, giving_nothing(usual), giving_nothing(rare));
}

BlockIr::Values BlockIr::choose(llvm::Value* is_usual, const std::function<Values()>& usual,
                                const std::function<Values()>& rare) {
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(is_usual)) return known->isOne() ? usual() : rare();

  llvm::LLVMContext& context = ir_.getContext();
  llvm::BasicBlock* before = ir_.GetInsertBlock();
  llvm::BasicBlock* after = llvm::BasicBlock::Create(context, "", before->getParent(), before->getNextNode());
  after->splice(after->end(), before, ir_.GetInsertPoint(), before->end());
  after->replaceSuccessorsPhiUsesWith(before, after);

  struct Side {
    llvm::BasicBlock *first, *last;
    Values values;
  };
  const auto emit_side = [&](const std::function<Values()>& emit) {
    llvm::BasicBlock* first = llvm::BasicBlock::Create(context, "", before->getParent(), after);
    ir_.SetInsertPoint(first);
    Values values = emit();
    ir_.CreateBr(after);
    return Side{first, ir_.GetInsertBlock(), std::move(values)};
  };
  const Side usual_side = emit_side(usual);
  const Side rare_side = emit_side(rare);
  ir_.SetInsertPoint(before);
  ir_.CreateCondBr(is_usual, usual_side.first, rare_side.first, llvm::MDBuilder(context).createLikelyBranchWeights());

  ir_.SetInsertPoint(after, after->begin());
  Values merged;
  for (std::size_t i = 0; i < usual_side.values.size(); ++i) {
    llvm::PHINode* phi = ir_.CreatePHI(usual_side.values[i]->getType(), 2);
    phi->addIncoming(usual_side.values[i], usual_side.last);
    phi->addIncoming(rare_side.values[i], rare_side.last);
    merged.push_back(phi);
  }
  return merged;
}

void drop_needless_lock(llvm::Instruction& instruction) {
  if (llvm::getAtomicSyncScopeID(&instruction) != llvm::SyncScope::SingleThread) return;
  if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    llvm::lowerAtomicRMWInst(update);
  } else if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
    llvm::lowerAtomicCmpXchgInst(swap);
  }
}

}  // namespace twinwarp::sim
