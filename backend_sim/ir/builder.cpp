#include "backend_sim/ir/builder.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <array>

#include "backend_sim/ir/lines.h"

namespace twinwarp::sim::ir {
namespace {

using Rmw = llvm::AtomicRMWInst;
constexpr auto kOrdering = llvm::AtomicOrdering::SequentiallyConsistent;

std::vector<llvm::Value*> raw_values(const Values& values) {
  std::vector<llvm::Value*> raw;
  raw.reserve(values.size());
  for (const Value value : values) raw.push_back(value.raw());
  return raw;
}

llvm::FunctionType* signature(Builder& builder, Scalar result, const std::vector<Scalar>& parameters) {
  llvm::SmallVector<llvm::Type*> types;
  for (const Scalar parameter : parameters) types.push_back(builder.type_of(parameter));
  return llvm::FunctionType::get(builder.type_of(result), types, false);
}

llvm::SyncScope::ID scope_of(Scope scope) {
  return scope == Scope::kBlock ? llvm::SyncScope::SingleThread : llvm::SyncScope::System;
}

Rmw::BinOp operation_of(AtomicOp op, Scalar type) {
  // In the order of AtomicOp.
  constexpr std::array kUnsigned = {Rmw::Xchg, Rmw::Add,  Rmw::And,      Rmw::Or,      Rmw::Xor,
                                    Rmw::UMin, Rmw::UMax, Rmw::UIncWrap, Rmw::UDecWrap};
  if (type.is_signed() && op == AtomicOp::kMin) return Rmw::Min;
  if (type.is_signed() && op == AtomicOp::kMax) return Rmw::Max;
  return kUnsigned[static_cast<std::size_t>(op)];
}

llvm::Value* within(llvm::IRBuilderBase& ir, Value cell, std::size_t offset) {
  return offset == 0 ? cell.raw() : ir.CreateConstGEP1_64(ir.getInt8Ty(), cell.raw(), offset);
}

}  // namespace

struct Builder::State {
  explicit State(llvm::Module& module) : module(module), ir(module.getContext()), marks(ir) {}

  llvm::Module& module;
  llvm::IRBuilder<> ir;
  MarkBuilder marks;
  llvm::DISubprogram* line_scope = new_line_scope(module);
};

Builder::Builder(llvm::Module& module) : state_(std::make_unique<State>(module)) {}
Builder::~Builder() = default;

llvm::IRBuilderBase& Builder::ir() { return state_->ir; }

bool Builder::are_accesses_watched() const { return std::ranges::any_of(hooks_, &BuilderHooks::watches_accesses); }

llvm::Type* Builder::type_of(Scalar type) {
  if (type.bits == 0) return ir().getVoidTy();
  if (type == kPointer) return ir().getPtrTy();
  if (type.is_float()) return type == kF32 ? ir().getFloatTy() : ir().getDoubleTy();
  return ir().getIntNTy(type.bits);
}

Value Builder::constant(Scalar type, std::uint64_t bits) {
  const llvm::APInt number = llvm::APInt(64, bits).sextOrTrunc(type.bits);
  return Value(*this, ir().getInt(number), unsigned_of(type.bits)).as(type);
}

Values Builder::wrap(const std::vector<llvm::Value*>& raw, Scalar type) {
  Values values;
  for (llvm::Value* value : raw) values.emplace_back(*this, value, type);
  return values;
}

void Builder::set_line(unsigned line) {
  state_->marks.set_line(line);
  ir().SetCurrentDebugLocation(llvm::DILocation::get(ir().getContext(), line, 0, state_->line_scope));
}
Value Builder::block() { return {*this, state_->marks.block(), kPointer}; }
Value Builder::context_field(Scalar type, std::size_t offset) {
  return {*this, state_->marks.context_field(type_of(type), offset), type};
}
Value Builder::parameter(Scalar type, std::size_t offset) {
  return {*this, state_->marks.parameter(type_of(type), offset), type};
}
Value Builder::thread_index() { return {*this, state_->marks.thread_index(), kU32}; }
Value Builder::thread_id(unsigned axis) { return {*this, state_->marks.thread_id(axis), kU32}; }
Value Builder::block_size(unsigned axis) { return {*this, state_->marks.block_size(axis), kU32}; }
Value Builder::canonical_nan(Value value) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantFP>(value.raw());
  if (constant != nullptr && !constant->isNaN()) return value;
  return {*this, state_->marks.canonical_nan(value.raw()), kF32};
}
Values Builder::load(Access access, Value address, Scalar element, unsigned count) {
  for (BuilderHooks* hooks : hooks_) hooks->before_access(access, address, element, count, {});
  Values loaded = wrap(state_->marks.load(access, address.raw(), type_of(element), count), element);
  for (BuilderHooks* hooks : hooks_) hooks->after_access();
  return loaded;
}
void Builder::store(Access access, Value address, const Values& elements) {
  for (BuilderHooks* hooks : hooks_)
    hooks->before_access(access, address, elements[0].type(), elements.size(), elements);
  state_->marks.store(access, address.raw(), raw_values(elements));
  for (BuilderHooks* hooks : hooks_) hooks->after_access();
}
Value Builder::resolve(Space space, Value address, unsigned bytes) {
  for (BuilderHooks* hooks : hooks_) hooks->before_atomic(space, address, bytes);
  return {*this, state_->marks.resolve(space, address.raw(), bytes), kPointer};
}
Value Builder::barrier(BarrierMode mode, Value id, Value threads, Value vote, unsigned line) {
  return {*this, state_->marks.barrier(mode, id.raw(), threads.raw(), vote.raw(), line), kU32};
}
Values Builder::collective(const NamedCollective& collective, Value members, const Values& operands, unsigned line) {
  for (BuilderHooks* hooks : hooks_) hooks->before_collective(collective.kind, members, operands);
  llvm::Function* callee =
      declare_native(collective.name, collective.kind, Native(reinterpret_cast<void*>(collective.callee)), {},
                     {kU32, kPointer, kPointer});
  Values results =
      wrap(state_->marks.collective(callee, members.raw(), raw_values(operands), collective.results, line), kU32);
  for (BuilderHooks* hooks : hooks_) hooks->after_collective(collective.kind, members);
  return results;
}
Values Builder::matrix(const NamedMatrixNative& native, const MatrixConstants& constants, const Values& operands,
                       unsigned line) {
  for (BuilderHooks* hooks : hooks_) hooks->before_matrix(native.kind, constants, operands);
  llvm::Function* callee = declare_native(native.name, native.kind, Native(reinterpret_cast<void*>(native.callee)), {},
                                          {kPointer, kU32, kU32, kPointer, kPointer, kPointer});
  std::vector<llvm::Value*> words = raw_values(operands);
  for (const std::uint32_t constant : constants) words.push_back(ir().getInt32(constant));
  return wrap(state_->marks.collective(callee, ir().getInt32(~0U), words, native.results, line), kU32);
}
Value Builder::active_mask(unsigned line) { return {*this, state_->marks.active_mask(line), kU32}; }
void Builder::yield() { state_->marks.yield(); }
void Builder::note_loop() { state_->marks.note_loop(); }
Values Builder::call_per_strand(const NamedStrandNative& native, unsigned line, std::uint32_t detail,
                                const Values& operands, unsigned results) {
  llvm::Function* callee =
      declare_native(native.name, NativeKind::kInstrumentation, Native(reinterpret_cast<void*>(native.callee)),
                     kPointer, {kPointer, kU32, kU32, kU32, kU32, kPointer});
  return wrap(state_->marks.call_per_strand(callee, native.timing, line, detail, raw_values(operands), results), kU32);
}
void Builder::exit() {
  state_->marks.exit();
  ir().CreateUnreachable();
}

llvm::Function* Builder::declare_native(std::string_view name, NativeKind kind, Native native, Scalar result,
                                        const std::vector<Scalar>& parameters) {
  // No PTX name has a dot.
  const std::string symbol = "native." + std::string(name);
  natives_[symbol] = native;
  auto* function = llvm::cast<llvm::Function>(
      state_->module.getOrInsertFunction(symbol, signature(*this, result, parameters)).getCallee());
  function->setDoesNotThrow();
  set_native_kind(*function, kind);
  return function;
}

Value Builder::call_address(std::string_view name, NativeKind kind, Native native, Scalar result,
                            const Values& arguments) {
  std::vector<Scalar> parameters;
  for (const Value argument : arguments) parameters.push_back(argument.type());
  llvm::Function* function = declare_native(name, kind, native, result, parameters);
  return {*this, ir().CreateCall(function, raw_values(arguments)), result};
}

Value Builder::atomic(AtomicOp op, Value pointer, Value operand, Scope scope) {
  llvm::Value* old = ir().CreateAtomicRMW(operation_of(op, operand.type()), pointer.raw(), operand.raw(),
                                          llvm::Align(operand.width() / 8), kOrdering, scope_of(scope));
  return {*this, old, operand.type()};
}

Value Builder::compare_exchange(Value pointer, Value expected, Value desired, Scope scope) {
  llvm::Value* pair = ir().CreateAtomicCmpXchg(pointer.raw(), expected.raw(), desired.raw(),
                                               llvm::Align(desired.width() / 8), kOrdering, kOrdering, scope_of(scope));
  return {*this, ir().CreateExtractValue(pair, 0), desired.type()};
}

void Builder::finish_atomics() {
  for (BuilderHooks* hooks : hooks_) hooks->after_atomics();
}

void Builder::fence(Scope scope) {
  ir().CreateFence(kOrdering, scope_of(scope));
  for (BuilderHooks* hooks : hooks_) hooks->after_fence(scope);
}

void Builder::note_async_copy(Value to, Value from, unsigned bytes, Value source_bytes) {
  for (BuilderHooks* hooks : hooks_) hooks->before_async_copy(to, from, bytes, source_bytes);
}

Value Builder::new_cell(Scalar element, std::size_t count) {
  const llvm::IRBuilderBase::InsertPointGuard guard(ir());
  ir().SetInsertPoint(current_block()->getParent()->getEntryBlock().getTerminator());
  llvm::Type* type = count == 1 ? type_of(element) : llvm::ArrayType::get(type_of(element), count);
  const Value cell(*this, ir().CreateAlloca(type), kPointer);
  for (std::size_t i = 0; i < count; ++i) write_cell(cell, constant(element, 0), i * element.bits / 8);
  return cell;
}

Value Builder::read_cell(Value cell, Scalar type, std::size_t offset) {
  return {*this, ir().CreateAlignedLoad(type_of(type), within(ir(), cell, offset), llvm::Align(1)), type};
}

void Builder::write_cell(Value cell, Value value, std::size_t offset) {
  ir().CreateAlignedStore(value.raw(), within(ir(), cell, offset), llvm::Align(1));
}

llvm::Function* Builder::declare(std::string_view name, const std::vector<Scalar>& parameters, bool internal) {
  const auto linkage = internal ? llvm::Function::InternalLinkage : llvm::Function::ExternalLinkage;
  llvm::Function* function = llvm::Function::Create(signature(*this, {}, parameters), linkage, name, state_->module);
  function->setDoesNotThrow();
  // The function may contain a barrier, which must not be duplicated or moved across a branch.
  function->setConvergent();
  return function;
}

Values Builder::begin(llvm::Function* function) {
  set_line(0);
  // The entry block holds only allocas.
  enter(llvm::BasicBlock::Create(ir().getContext(), "", function));
  const BlockRef body = new_block();
  jump(body);
  enter(body);
  Values arguments;
  for (llvm::Argument& argument : function->args()) {
    llvm::Type* type = argument.getType();
    arguments.emplace_back(*this, &argument, type->isPointerTy() ? kPointer : unsigned_of(type->getIntegerBitWidth()));
  }
  return arguments;
}

void Builder::call(llvm::Function* function, const Values& arguments) {
  ir().CreateCall(function, raw_values(arguments));
}
void Builder::leave() { ir().CreateRetVoid(); }

BlockRef Builder::new_block() { return llvm::BasicBlock::Create(ir().getContext(), "", current_block()->getParent()); }
BlockRef Builder::current_block() { return ir().GetInsertBlock(); }
bool Builder::is_open() { return current_block()->getTerminator() == nullptr; }

// Basic blocks are laid out in the order in which they are filled, which is the PTX's order.
void Builder::enter(BlockRef block) {
  const BlockRef previous = current_block();
  if (previous && previous->getParent() == block->getParent()) block->moveAfter(previous);
  ir().SetInsertPoint(block);
}

void Builder::jump(BlockRef target) { ir().CreateBr(target); }
void Builder::branch(Value condition, BlockRef yes, BlockRef no) { ir().CreateCondBr(condition.raw(), yes, no); }

void Builder::choose(Value key, const std::vector<std::pair<std::uint64_t, BlockRef>>& cases, BlockRef otherwise) {
  llvm::SwitchInst* choice = ir().CreateSwitch(key.raw(), otherwise, cases.size());
  for (const auto& [number, target] : cases) choice->addCase(ir().getIntN(key.width(), number), target);
}

Value Builder::merge(Value first, BlockRef from_first, Value second, BlockRef from_second) {
  llvm::PHINode* phi = ir().CreatePHI(first.raw()->getType(), 2);
  phi->addIncoming(first.raw(), from_first);
  phi->addIncoming(second.raw(), from_second);
  return {*this, phi, first.type()};
}

void Builder::at_end_of(BlockRef ended, const std::function<void()>& body) {
  const llvm::IRBuilderBase::InsertPointGuard guard(ir());
  ir().SetInsertPoint(ended->getTerminator());
  body();
}

Value Builder::with_slow_path(Value is_usual, Value usual, const std::function<Value()>& rare) {
  const BlockRef before = current_block();
  BlockRef last = nullptr;
  Value replacement;
  when(!is_usual, [&] {
    replacement = rare();
    last = current_block();
  });
  return merge(usual, before, replacement, last);
}

void Builder::when(Value condition, const std::function<void()>& body) {
  const BlockRef then = new_block();
  const BlockRef next = new_block();
  branch(condition, then, next);
  enter(then);
  body();
  if (is_open()) jump(next);
  enter(next);
}

}  // namespace twinwarp::sim::ir
