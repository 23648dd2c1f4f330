#include "backend_sim/ir/marks.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <llvm/ADT/SmallString.h>
#include <array>

namespace twinwarp::sim::ir {
namespace {

enum class MarkEffect { kPure, kMemory, kConvergent, kNoReturn };

struct MarkRow {
  llvm::StringLiteral name;
  MarkEffect effect;
};

constexpr llvm::StringLiteral kPrefix = "twinwarp.";

// Each mark has a calling convention of its own, beyond LLVM's, since every pass asks every instruction for its mark.
constexpr unsigned kFirstConvention = 900;

// In the order of Mark.
constexpr std::array<MarkRow, static_cast<std::size_t>(Mark::kExit) + 1> kMarks = {{
    {"block", MarkEffect::kPure},
    {"context_field", MarkEffect::kPure},
    {"parameter", MarkEffect::kPure},
    {"thread_index", MarkEffect::kPure},
    {"thread_id", MarkEffect::kPure},
    {"block_size", MarkEffect::kPure},
    {"canonical_nan", MarkEffect::kPure},
    {"load", MarkEffect::kMemory},
    {"store", MarkEffect::kMemory},
    {"resolve", MarkEffect::kMemory},
    {"barrier", MarkEffect::kConvergent},
    {"collective", MarkEffect::kConvergent},
    {"active_mask", MarkEffect::kConvergent},
    {"yield", MarkEffect::kMemory},
    {"pause", MarkEffect::kMemory},
    {"note_loop", MarkEffect::kMemory},
    {"is_watched", MarkEffect::kMemory},
    {"per_strand", MarkEffect::kConvergent},
    {"exit", MarkEffect::kNoReturn},
}};

void describe(llvm::Function& function, MarkEffect effect) {
  function.setDoesNotThrow();
  if (effect == MarkEffect::kPure) {
    function.setDoesNotAccessMemory();
    function.setWillReturn();
    function.setSpeculatable();
  }
  if (effect == MarkEffect::kConvergent) function.setConvergent();
  if (effect == MarkEffect::kNoReturn) function.setDoesNotReturn();
}

void append_code(const llvm::Type* type, llvm::SmallVectorImpl<char>& name) {
  if (type->isStructTy()) {
    for (const llvm::Type* field : type->subtypes()) append_code(field, name);
    return name.push_back('s');
  }
  if (type->isIntegerTy(32)) return name.push_back('w');
  if (type->isIntegerTy()) return llvm::append_range(name, "i" + std::to_string(type->getIntegerBitWidth()));
  name.push_back(type->isFloatTy() ? 'f' : type->isDoubleTy() ? 'd' : type->isPointerTy() ? 'p' : 'v');
}

// Each signature of a mark is a function of its own, as with LLVM's overloaded intrinsics.
llvm::CallInst* emit(llvm::IRBuilderBase& ir, Mark mark, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments) {
  const MarkRow& row = kMarks[static_cast<std::size_t>(mark)];
  llvm::SmallVector<llvm::Type*> types;
  for (llvm::Value* argument : arguments) types.push_back(argument->getType());
  llvm::FunctionType* type = llvm::FunctionType::get(result, types, false);

  // Printing the type would take longer than all else here.
  llvm::SmallString<64> name = {kPrefix, row.name, "."};
  append_code(result, name);
  name += '.';
  for (const llvm::Type* parameter : types) append_code(parameter, name);
  llvm::Module* module = ir.GetInsertBlock()->getModule();
  llvm::Function* function = module->getFunction(name);
  if (!function) {
    function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
    describe(*function, row.effect);
    function->setCallingConv(kFirstConvention + static_cast<unsigned>(mark));
  }
  llvm::CallInst* call = ir.CreateCall(function, arguments);
  call->setCallingConv(function->getCallingConv());
  return call;
}

std::vector<llvm::Value*> emit_several(llvm::IRBuilderBase& ir, Mark mark, llvm::Type* element, unsigned count,
                                       llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Type* type = llvm::StructType::get(ir.getContext(), llvm::SmallVector<llvm::Type*>(count, element));
  llvm::Value* all = emit(ir, mark, type, arguments);
  std::vector<llvm::Value*> results(count);
  for (unsigned i = 0; i < count; ++i) results[i] = ir.CreateExtractValue(all, i);
  return results;
}

llvm::SmallVector<llvm::Value*> access_arguments(llvm::IRBuilderBase& ir, Access access, unsigned bytes,
                                                 llvm::Value* address, unsigned line) {
  return {ir.getInt32(static_cast<std::uint32_t>(access.space)),
          ir.getInt32(static_cast<std::uint32_t>(access.ordering)), ir.getInt32(bytes), address, ir.getInt32(line)};
}

unsigned bytes_of(llvm::Type* element, std::size_t count) { return element->getScalarSizeInBits() / 8 * count; }

std::uint64_t constant_argument(const llvm::CallInst& call, unsigned index) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(index))->getZExtValue();
}

std::vector<llvm::Value*> arguments_from(const llvm::CallInst& call, unsigned first) {
  return {call.arg_begin() + first, call.arg_end()};
}

bool is_zero(const llvm::Value* value) {
  const auto* number = llvm::dyn_cast<llvm::ConstantInt>(value);
  return number && number->isZero();
}

}  // namespace

llvm::Value* MarkBuilder::block() { return emit(ir_, Mark::kBlock, ir_.getPtrTy(), {}); }

llvm::Value* MarkBuilder::context_field(llvm::Type* type, std::size_t offset) {
  return emit(ir_, Mark::kContextField, type, {ir_.getInt32(offset)});
}

llvm::Value* MarkBuilder::parameter(llvm::Type* type, std::size_t offset) {
  return emit(ir_, Mark::kParameter, type, {ir_.getInt32(offset)});
}

llvm::Value* MarkBuilder::thread_index() { return emit(ir_, Mark::kThreadIndex, ir_.getInt32Ty(), {}); }

llvm::Value* MarkBuilder::thread_id(unsigned axis) {
  return emit(ir_, Mark::kThreadId, ir_.getInt32Ty(), {ir_.getInt32(axis)});
}

llvm::Value* MarkBuilder::block_size(unsigned axis) {
  return emit(ir_, Mark::kBlockSize, ir_.getInt32Ty(), {ir_.getInt32(axis)});
}

llvm::Value* MarkBuilder::canonical_nan(llvm::Value* value) {
  return emit(ir_, Mark::kCanonicalNan, value->getType(), {value});
}

std::vector<llvm::Value*> MarkBuilder::load(Access access, llvm::Value* address, llvm::Type* element, unsigned count) {
  const auto arguments = access_arguments(ir_, access, bytes_of(element, count), address, line_);
  return emit_several(ir_, Mark::kLoad, element, count, arguments);
}

void MarkBuilder::store(Access access, llvm::Value* address, Values elements) {
  auto arguments = access_arguments(ir_, access, bytes_of(elements[0]->getType(), elements.size()), address, line_);
  arguments.append(elements.begin(), elements.end());
  emit(ir_, Mark::kStore, ir_.getVoidTy(), arguments);
}

llvm::Value* MarkBuilder::resolve(Space space, llvm::Value* address, unsigned bytes) {
  return emit(ir_, Mark::kResolve, ir_.getPtrTy(), access_arguments(ir_, {space}, bytes, address, line_));
}

llvm::Value* MarkBuilder::barrier(BarrierMode mode, llvm::Value* id, llvm::Value* threads, llvm::Value* vote,
                                  unsigned line) {
  return emit(ir_, Mark::kBarrier, ir_.getInt32Ty(),
              {ir_.getInt32(static_cast<std::uint32_t>(mode)), ir_.getInt32(line), id, threads,
               ir_.CreateZExt(vote, ir_.getInt32Ty())});
}

std::vector<llvm::Value*> MarkBuilder::collective(llvm::Function* callee, llvm::Value* members, Values operands,
                                                  unsigned results, unsigned line) {
  llvm::SmallVector<llvm::Value*> arguments = {callee, ir_.getInt32(line), members};
  arguments.append(operands.begin(), operands.end());
  return emit_several(ir_, Mark::kCollective, ir_.getInt32Ty(), results, arguments);
}

llvm::Value* MarkBuilder::active_mask(unsigned line) {
  return emit(ir_, Mark::kActiveMask, ir_.getInt32Ty(), {ir_.getInt32(line)});
}

void MarkBuilder::yield() { emit(ir_, Mark::kYield, ir_.getVoidTy(), {ir_.getInt32(line_)}); }

void MarkBuilder::pause() { emit(ir_, Mark::kPause, ir_.getVoidTy(), {}); }

llvm::Value* MarkBuilder::is_watched() { return emit(ir_, Mark::kIsWatched, ir_.getInt1Ty(), {}); }

void MarkBuilder::note_loop() { emit(ir_, Mark::kNoteLoop, ir_.getVoidTy(), {ir_.getInt32(line_)}); }

std::vector<llvm::Value*> MarkBuilder::call_per_strand(llvm::Function* native, StrandTiming timing, unsigned line,
                                                       std::uint32_t detail, Values operands, unsigned results) {
  llvm::SmallVector<llvm::Value*> arguments = {native, ir_.getInt32(static_cast<std::uint32_t>(timing)),
                                               ir_.getInt32(line), ir_.getInt32(detail)};
  arguments.append(operands.begin(), operands.end());
  return emit_several(ir_, Mark::kPerStrand, ir_.getInt32Ty(), results, arguments);
}

void MarkBuilder::exit() { emit(ir_, Mark::kExit, ir_.getVoidTy(), {}); }

std::optional<Mark> mark_of(const llvm::Value* value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(value);
  if (!call || call->getCallingConv() < kFirstConvention) return std::nullopt;
  return static_cast<Mark>(call->getCallingConv() - kFirstConvention);
}

std::uint64_t immediate_of(const llvm::CallInst& call) { return constant_argument(call, 0); }

MemoryCall::MemoryCall(const llvm::CallInst& call)
    : access{static_cast<Space>(constant_argument(call, 0)), static_cast<Ordering>(constant_argument(call, 1))},
      address(call.getArgOperand(kAddressArgument)),
      bytes(constant_argument(call, 2)),
      line(constant_argument(call, 4)),
      stored(arguments_from(call, 5)) {
  if (!stored.empty()) {
    element = stored[0]->getType();
    count = stored.size();
  } else if (const auto* loaded = llvm::dyn_cast<llvm::StructType>(call.getType())) {
    element = loaded->getElementType(0);
    count = loaded->getNumElements();
  }
}

BarrierCall::BarrierCall(const llvm::CallInst& call)
    : mode(static_cast<BarrierMode>(constant_argument(call, 0))),
      line(constant_argument(call, 1)),
      operands(arguments_from(call, 2)) {}

bool BarrierCall::is_plain() const {
  return mode == BarrierMode::kSync && is_zero(operands[0]) && is_zero(operands[1]);
}

CollectiveCall::CollectiveCall(const llvm::CallInst& call)
    : callee(llvm::cast<llvm::Function>(call.getArgOperand(0))),
      kind(native_kind(*callee).value_or(NativeKind::kSideEffects)),
      line(constant_argument(call, 1)),
      operands(arguments_from(call, 2)),
      results(call.getType()->getStructNumElements()) {
  if (!is_matrix(kind)) return;
  operands.resize(operands.size() - constants.size());
  for (unsigned i = 0; i < constants.size(); ++i)
    constants[i] = constant_argument(call, call.arg_size() - constants.size() + i);
}

PerStrandCall::PerStrandCall(const llvm::CallInst& call)
    : native(llvm::cast<llvm::Function>(call.getArgOperand(0))),
      timing(static_cast<StrandTiming>(constant_argument(call, 1))),
      line(constant_argument(call, 2)),
      detail(constant_argument(call, 3)),
      operands(arguments_from(call, 4)),
      results(call.getType()->getStructNumElements()) {}

}  // namespace twinwarp::sim::ir
