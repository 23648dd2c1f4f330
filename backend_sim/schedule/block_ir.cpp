#include "backend_sim/schedule/block_ir.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "backend_sim/abi/device_calls.h"
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::schedule {
namespace {

// Scalar accesses within this distance of one address share its bounds check, which is relative to an origin this far
// into the device's range. Nothing is allocated before the origin, and unmapped bytes follow the range.
constexpr std::int64_t kNear = 256;

struct SpaceFields {
  std::size_t memory;
  std::size_t bytes;  // 0 for the device's range, which is checked with a bit mask.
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

// One worker runs a whole block, so only global memory needs an order between host threads.
llvm::SyncScope::ID sync_scope_of(Space space) {
  return space == Space::kGlobal || space == Space::kGeneric ? llvm::SyncScope::System : llvm::SyncScope::SingleThread;
}

llvm::AtomicOrdering atomic_ordering_of(Ordering ordering) {
  switch (ordering) {
    case Ordering::kRelaxed:
      return llvm::AtomicOrdering::Monotonic;
    case Ordering::kAcquire:
      return llvm::AtomicOrdering::Acquire;
    case Ordering::kRelease:
      return llvm::AtomicOrdering::Release;
    default:
      return llvm::AtomicOrdering::NotAtomic;
  }
}

void make_atomic(auto& load_or_store, ir::Access access) {
  const llvm::AtomicOrdering ordering = atomic_ordering_of(access.ordering);
  if (ordering != llvm::AtomicOrdering::NotAtomic) load_or_store.setAtomic(ordering, sync_scope_of(access.space));
}

// Splats the scalar if `model` is a vector.
llvm::Value* like(llvm::IRBuilder<>& ir, const llvm::Value* model, llvm::Value* scalar) {
  const auto* type = llvm::dyn_cast<llvm::VectorType>(model->getType());
  return type ? ir.CreateVectorSplat(type->getElementCount(), scalar) : scalar;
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

void BlockIr::note_loop(unsigned line) {
  ir_.CreateStore(ir_.getInt32(line), byte_offset(ir_, block_, offsetof(BlockContext, loop_line)), /*isVolatile=*/true);
}

llvm::Value* BlockIr::is_watched() {
  return ir_.CreateIsNotNull(
      ir_.CreateLoad(ir_.getInt32Ty(), byte_offset(ir_, block_, offsetof(BlockContext, is_watched))));
}

llvm::Value* BlockIr::wide_field(std::size_t offset) {
  return ir_.CreateZExt(field(ir_.getInt32Ty(), offset), ir_.getInt64Ty());
}

llvm::Value* BlockIr::parameter(llvm::Type* type, std::size_t offset) {
  return read_once(type, field(ir_.getPtrTy(), offsetof(BlockContext, parameter_memory)), offset);
}

llvm::Value* BlockIr::offset_in_space(Space space, llvm::Value* address) {
  if (space == Space::kShared) return ir_.CreateSub(address, like(ir_, address, ir_.getInt64(kSharedStart)));
  if (fields_of(space).bytes != 0) return address;
  return ir_.CreateSub(address, like(ir_, address, field(ir_.getInt64Ty(), offsetof(BlockContext, range_start))));
}

llvm::Value* BlockIr::size_of(Space space) {
  if (fields_of(space).bytes != 0) return wide_field(fields_of(space).bytes);
  return ir_.CreateNeg(field(ir_.getInt64Ty(), offsetof(BlockContext, outside_range_bits)));
}

llvm::Value* BlockIr::is_in_range(llvm::Value* offset, unsigned alignment) {
  llvm::Value* outside_bits = field(ir_.getInt64Ty(), offsetof(BlockContext, outside_range_bits));
  return ir_.CreateIsNull(ir_.CreateAnd(offset, like(ir_, offset, ir_.CreateOr(outside_bits, alignment - 1))));
}

llvm::Value* BlockIr::is_inside(const Extent& extent) {
  llvm::Value* offset = offset_in_space(extent.space, extent.start);
  const SpaceFields fields = fields_of(extent.space);
  if (fields.bytes == 0) return is_in_range(offset, extent.alignment);
  llvm::Value* limit =
      ir_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, wide_field(fields.bytes), ir_.getInt64(extent.bytes - 1));
  return ir_.CreateAnd(ir_.CreateICmpULT(offset, like(ir_, offset, limit)),
                       ir_.CreateIsNull(ir_.CreateAnd(offset, extent.alignment - 1)));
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

llvm::Value* BlockIr::call_resolve(const MemoryCall& access, llvm::Value* address, llvm::Value* thread) {
  llvm::Value* space = ir_.getInt32(static_cast<std::uint32_t>(access.access.space));
  const bool writes = !access.stored.empty() || access.element == nullptr;  // An atomic has no element.
  return call(writes ? "resolve_to_write" : "resolve", writes ? &resolve_to_write : &sim::resolve, ir_.getPtrTy(),
              {block_, thread, space, address, ir_.getInt32(access.bytes)});
}

llvm::Value* BlockIr::resolve(const MemoryCall& access, llvm::Value* address, llvm::Value* thread) {
  const Space space = access.access.space;
  const auto inside = [&] { return Values{pointer(space, address, thread)}; };
  const auto elsewhere = [&] { return Values{call_resolve(access, address, thread)}; };
  return choose(is_inside({space, address, access.bytes, access.bytes}), inside, elsewhere)[0];
}

llvm::Value* BlockIr::origin() {
  llvm::Value* start = field(ir_.getInt64Ty(), offsetof(BlockContext, range_start));
  return llvm::IRBuilder<>(preamble_end_).CreateAdd(start, ir_.getInt64(kNear));
}

// The address's offset from the origin. If the address is a sum that includes a parameter, the origin is subtracted
// from that parameter, once for the whole block.
llvm::Value* BlockIr::distance_by_parameter(llvm::Value* address, unsigned depth) {
  if (const auto known = distances_.find(address); known != distances_.end()) return known->second;
  auto* instruction = llvm::dyn_cast<llvm::Instruction>(address);
  if (!instruction || depth == tuning::kMaxParameterSearchDepth) return nullptr;
  llvm::Value* distance = nullptr;
  if (instruction->getParent() == preamble_end_->getParent()) {
    distance = llvm::IRBuilder<>(preamble_end_).CreateSub(address, origin());
  }
  for (unsigned side = 0; side < 2 && !distance && instruction->getOpcode() == llvm::Instruction::Add; ++side) {
    llvm::Value* part = distance_by_parameter(instruction->getOperand(side), depth + 1);
    if (part) distance = llvm::IRBuilder<>(instruction).CreateAdd(part, instruction->getOperand(1 - side));
  }
  return distances_[address] = distance;
}

BlockIr::Values BlockIr::with_pointer(const MemoryCall& access, llvm::Value* address, llvm::Value* thread,
                                      const std::function<Values(llvm::Value*)>& use) {
  if (access.access.space != Space::kGlobal) return use(resolve(access, address, thread));

  namespace pattern = llvm::PatternMatch;
  llvm::Value* root = nullptr;
  const llvm::APInt* constant = nullptr;
  const bool is_near = pattern::match(address, pattern::m_Add(pattern::m_Value(root), pattern::m_APInt(constant))) &&
                       constant->abs().ule(kNear) && constant->urem(access.bytes) == 0;
  if (!is_near) root = address;
  const std::int64_t after = is_near ? constant->getSExtValue() : 0;

  llvm::Value* distance = distance_by_parameter(root);
  // The freeze keeps LLVM from making a separate induction variable for each use.
  distance = ir_.CreateFreeze(distance ? distance : ir_.CreateSub(root, origin()));
  const auto inside = [&] {
    llvm::Value* memory = field(ir_.getPtrTy(), offsetof(BlockContext, range_memory));
    return use(byte_offset(ir_, ir_.CreatePtrAdd(memory, distance), kNear + after));
  };
  const auto elsewhere = [&] {
    return use(call_resolve(access, ir_.CreateAdd(ir_.CreateAdd(distance, ir_.getInt64(after)), origin()), thread));
  };
  return choose(is_in_range(distance, access.bytes), inside, elsewhere);
}

llvm::SmallVector<llvm::Value*> BlockIr::load(const MemoryCall& access, llvm::Value* pointer) {
  const unsigned size = access.bytes / access.count;
  Values elements;
  // A single load, so that a status word and its value cannot tear.
  if (access.access.is_strong() && access.count > 1) {
    llvm::Type* type = llvm::FixedVectorType::get(access.element, access.count);
    llvm::Value* whole = ir_.CreateAlignedLoad(type, pointer, llvm::Align(access.bytes), true);
    fence_after(access.access);
    for (unsigned i = 0; i < access.count; ++i) elements.push_back(ir_.CreateExtractElement(whole, i));
    return elements;
  }
  for (unsigned i = 0; i < access.count; ++i) {
    llvm::LoadInst* load =
        ir_.CreateLoad(access.element, byte_offset(ir_, pointer, i * size), access.access.is_strong());
    make_atomic(*load, access.access);
    elements.push_back(load);
  }
  return elements;
}

void BlockIr::store(const MemoryCall& access, llvm::Value* pointer, llvm::ArrayRef<llvm::Value*> elements) {
  llvm::Value* whole = elements[0];
  if (access.count > 1) {
    fence_before(access.access);
    whole = llvm::PoisonValue::get(llvm::FixedVectorType::get(access.element, access.count));
    for (unsigned i = 0; i < access.count; ++i) whole = ir_.CreateInsertElement(whole, elements[i], i);
  }
  llvm::StoreInst* store = ir_.CreateAlignedStore(whole, pointer, llvm::Align(access.bytes), access.access.is_strong());
  if (access.count == 1) make_atomic(*store, access.access);
}

void BlockIr::fence_before(ir::Access access) {
  if (access.ordering == Ordering::kRelease)
    ir_.CreateFence(llvm::AtomicOrdering::Release, sync_scope_of(access.space));
}

void BlockIr::fence_after(ir::Access access) {
  if (access.ordering == Ordering::kAcquire)
    ir_.CreateFence(llvm::AtomicOrdering::Acquire, sync_scope_of(access.space));
}

llvm::Value* BlockIr::strand_memory(unsigned index) {
  static_assert(sizeof(StrandOperands) <= kWarpSize * sizeof(std::uint64_t));
  llvm::BasicBlock& entry = ir_.GetInsertBlock()->getParent()->getEntryBlock();
  while (strand_operands_.size() <= index) {
    llvm::IRBuilder<> ir(&entry, entry.begin());
    strand_operands_.push_back(ir.CreateAlloca(llvm::ArrayType::get(ir.getInt64Ty(), kWarpSize)));
    strand_operands_.back()->setAlignment(llvm::Align(32));
  }
  return strand_operands_[index];
}

void BlockIr::count_lanes(const PerStrandCall& call, llvm::Value* lanes, llvm::ArrayRef<llvm::Value*> operands) {
  for (llvm::Value* operand : operands) {
    llvm::Value* is_set = ir_.CreateIsNotNull(ir_.CreateFreeze(operand));
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(is_set->getType());
    llvm::Value* bits = vector ? ir_.CreateBitCast(is_set, ir_.getIntNTy(vector->getNumElements())) : is_set;
    lanes = ir_.CreateAnd(lanes, ir_.CreateIntCast(bits, ir_.getInt32Ty(), /*isSigned=*/vector == nullptr));
  }
  llvm::Value* words = field(ir_.getPtrTy(), offsetof(BlockContext, observer_states) + call.line * sizeof(void*));
  llvm::Value* word = byte_offset(ir_, words, std::int64_t{call.detail} * 8);
  llvm::Value* count = ir_.CreateZExt(ir_.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, lanes), ir_.getInt64Ty());
  // Volatile, so that the count is in memory when a fault or a signal ends a loop.
  ir_.CreateStore(ir_.CreateAdd(ir_.CreateLoad(ir_.getInt64Ty(), word), count), word, /*isVolatile=*/true);
}

BlockIr::Values BlockIr::call_per_strand(const PerStrandCall& call, llvm::Value* first_thread, llvm::Value* lanes,
                                         llvm::ArrayRef<llvm::Value*> operands, llvm::Type* result_type) {
  if (call.timing == StrandTiming::kCountsLanes) {
    count_lanes(call, lanes, operands);
    return {};
  }
  std::uint64_t uniform = 0;
  for (const auto [index, operand] : llvm::enumerate(operands)) {
    if (!operand->getType()->isVectorTy()) uniform |= std::uint64_t{1} << index;
    ir_.CreateAlignedStore(ir_.CreateFreeze(operand), strand_memory(1 + index), llvm::Align(32));
    ir_.CreateStore(strand_memory(1 + index),
                    byte_offset(ir_, strand_memory(0), offsetof(StrandOperands, rows) + index * sizeof(void*)));
  }
  if (!operands.empty()) ir_.CreateStore(ir_.getInt64(uniform), strand_memory(0));
  llvm::Value* rows = ir_.CreateCall(
      call.native, {block_, first_thread, lanes, ir_.getInt32(call.line), ir_.getInt32(call.detail), strand_memory(0)});
  Values results;
  for (unsigned i = 0; i < call.results; ++i)
    results.push_back(
        ir_.CreateAlignedLoad(result_type, byte_offset(ir_, rows, i * sizeof(LaneWords)), llvm::Align(4)));
  return results;
}

void BlockIr::prefetch(llvm::Value* pointer, bool for_writing) {
  llvm::Value* into_every_cache = ir_.getInt32(3);
  llvm::Value* as_data = ir_.getInt32(1);
  ir_.CreateIntrinsic(llvm::Intrinsic::prefetch, {ir_.getPtrTy()},
                      {pointer, ir_.getInt32(for_writing ? 1 : 0), into_every_cache, as_data});
}

llvm::CallInst* BlockIr::call_address(llvm::StringRef name, void* address, llvm::Type* result,
                                      llvm::ArrayRef<llvm::Value*> arguments) {
  const std::string symbol = ("device." + name).str();
  natives_[symbol] = ir::Native(address);
  llvm::SmallVector<llvm::Type*> types;
  for (llvm::Value* argument : arguments) types.push_back(argument->getType());
  llvm::Module* module = ir_.GetInsertBlock()->getModule();
  llvm::CallInst* call =
      ir_.CreateCall(module->getOrInsertFunction(symbol, llvm::FunctionType::get(result, types, false)), arguments);
  call->setDoesNotThrow();
  return call;
}

void BlockIr::branch(llvm::Value* is_usual, const Emit& usual, const Emit& rare) {
  const auto returning_nothing = [](const Emit& emit) {
    return [&emit] {
      emit();
      return Values{};
    };
  };
  choose(is_usual, returning_nothing(usual), returning_nothing(rare));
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

void lower_block_scope_atomic(llvm::Instruction& instruction) {
  if (llvm::getAtomicSyncScopeID(&instruction) != llvm::SyncScope::SingleThread) return;
  if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    llvm::lowerAtomicRMWInst(update);
  } else if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
    llvm::lowerAtomicCmpXchgInst(swap);
  }
}

}  // namespace twinwarp::sim::schedule
