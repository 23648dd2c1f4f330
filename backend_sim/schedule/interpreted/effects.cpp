#include "backend_sim/schedule/interpreted/effects.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "backend_sim/schedule/displacement.h"
#include "backend_sim/schedule/waits.h"
#include "backend_sim/schedule/warp/target.h"

namespace twinwarp::sim::schedule::interpreted {
namespace {

using bytecode::Atomic;
using bytecode::Control;
using Words = llvm::SmallVector<std::uint32_t, 16>;

// What an operation that goes lane by lane costs, in those that are vectors.
constexpr unsigned kLaneByLaneWork = 6;
constexpr unsigned kSizeOfMatrixRow = 2;

std::uint32_t stored_bytes(const llvm::Instruction& place, llvm::Type* type) {
  return place.getDataLayout().getTypeStoreSize(type);
}

Atomic atomic_of(const llvm::AtomicRMWInst& update) {
  using Rmw = llvm::AtomicRMWInst;
  // In the order of Atomic.
  static constexpr Rmw::BinOp kOperations[] = {Rmw::Xchg, Rmw::Add,      Rmw::And,      Rmw::Or,  Rmw::Xor, Rmw::UMin,
                                               Rmw::UMax, Rmw::UIncWrap, Rmw::UDecWrap, Rmw::Min, Rmw::Max};
  const auto* found = llvm::find(kOperations, update.getOperation());
  if (found == std::end(kOperations)) throw warp::NotVectorizable("it has an atomic that the interpreter lacks");
  return static_cast<Atomic>(found - kOperations);
}

}  // namespace

bool EffectEmitter::try_emit(llvm::Instruction& instruction) {
  auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (const std::optional<Mark> mark = mark_of(&instruction)) {
    emit_mark(*mark, *call);
  } else if (call != nullptr && !llvm::isa<llvm::IntrinsicInst>(call)) {
    emit_native(*call);
  } else if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) {
    emit_atomic(instruction);
  } else if (const auto* fence = llvm::dyn_cast<llvm::FenceInst>(&instruction)) {
    if (fence->getSyncScopeID() != llvm::SyncScope::SingleThread) out_.emit({bytecode::fence()});
  } else if (auto* cell = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
    const std::uint32_t bytes = cell->getDataLayout().getTypeAllocSize(cell->getAllocatedType());
    out_.emit({bytecode::cell_address(), out_.result(*cell), out_.registers().reserve(kWarpSize * bytes), bytes});
  } else if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    out_.emit({bytecode::cell_access(false, stored_bytes(*load, load->getType())), out_.result(*load),
               out_.operand(load->getPointerOperand())},
              kLaneByLaneWork);
  } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    out_.emit({bytecode::cell_access(true, stored_bytes(*store, store->getValueOperand()->getType())),
               out_.operand(store->getValueOperand()), out_.operand(store->getPointerOperand())},
              kLaneByLaneWork);
  } else {
    return false;
  }
  return true;
}

void EffectEmitter::emit_mark(Mark mark, llvm::CallInst& call) {
  const auto immediate = [&] { return static_cast<std::uint32_t>(immediate_of(call)); };
  switch (mark) {
    case Mark::kBlock:
      return void(out_.emit({control(Control::kBlock), out_.result(call)}));
    case Mark::kContextField:
      return emit_read(bytecode::Source::kContextField, call, immediate());
    case Mark::kParameter:
      return emit_read(bytecode::Source::kParameter, call, immediate());
    case Mark::kBlockSize:
      return emit_read(bytecode::Source::kContextField, call,
                       offsetof(BlockContext, block_size) + immediate() * sizeof(std::uint32_t));
    case Mark::kIsWatched:
      return emit_read(bytecode::Source::kContextField, call, offsetof(BlockContext, is_watched));
    case Mark::kThreadIndex:
      return void(out_.emit({control(Control::kThreadIndex), out_.result(call)}));
    case Mark::kThreadId:
      return void(out_.emit({control(Control::kThreadId), out_.result(call), immediate()}));
    case Mark::kLoad:
    case Mark::kStore:
    case Mark::kResolve:
      return emit_access(call);
    case Mark::kNoteLoop:
      return void(out_.emit({.run = control(Control::kNoteLoop), .a = immediate()}));
    case Mark::kPerStrand:
      return emit_per_strand(call);
    case Mark::kExit:  // The `unreachable` that follows ends the lanes.
      return;
    default:
      return emit_wait(call);
  }
}

void EffectEmitter::emit_read(bytecode::Source source, llvm::CallInst& call, std::uint32_t offset) {
  out_.emit({uniform_read(source, lane_type_of(call.getType())), out_.result(call), offset,
             stored_bytes(call, call.getType())});
}

void EffectEmitter::emit_access(llvm::CallInst& call) {
  const MemoryCall access(call);
  const auto space = static_cast<std::uint32_t>(access.access.space);
  if (access.element == nullptr) {
    out_.emit({bytecode::resolution(), out_.result(call), out_.operand(access.address), space, 0, access.bytes},
              kLaneByLaneWork);
    return;
  }
  const bool is_store = !access.stored.empty();
  Words elements;
  for (unsigned i = 0; i < access.count; ++i)
    elements.push_back(is_store ? out_.operand(access.stored[i]) : out_.result(call, i));
  const Displaced address = split_address(access.address);
  out_.emit({bytecode::access(is_store, access.bytes / access.count, access.count), 0, out_.operand(address.base),
             space, out_.add_list(elements), static_cast<std::uint64_t>(address.offset)},
            kLaneByLaneWork);
}

void EffectEmitter::emit_wait(llvm::CallInst& call) {
  // In the order of WaitSite::Kind.
  constexpr Control kWaits[] = {Control::kBarrier, Control::kCollective, Control::kActiveMask, Control::kYield,
                                Control::kPause};
  const Wait wait = describe_wait(call, natives_);
  const auto site = static_cast<std::uint32_t>(plan_.sites.size());
  plan_.sites.push_back(wait.site);
  if (wait.site.kind == WaitSite::Kind::kCollective && CollectiveCall(call).kind == NativeKind::kWarpSync) {
    if (const std::optional<std::uint64_t> members = immediate_bits(wait.operands[0]))
      return void(out_.emit({.run = control(Control::kWarpSync), .a = site, .immediate = *members}));
  }
  const bool is_matrix =
      wait.site.kind == WaitSite::Kind::kCollective && CollectiveCall(call).kind == NativeKind::kMatrix;
  const auto move_rows = [&](Control direction, std::uint32_t first, const Words& registers) {
    const auto count = static_cast<std::uint32_t>(registers.size());
    if (count == 0) return;
    // Compiled code would move a matrix's rows no faster, and takes long to make for them.
    out_.emit({control(direction), 0, first, out_.add_list(registers), count}, is_matrix ? 1 : count);
    if (is_matrix) plan_.size += std::uint64_t{kSizeOfMatrixRow} * count;
  };
  Words operands, results;
  for (llvm::Value* operand : wait.operands) operands.push_back(out_.operand(operand));
  for (unsigned i = 0; i < wait.site.results; ++i) results.push_back(out_.result(call, i));
  move_rows(Control::kWriteRows, 0, operands);
  out_.emit({.run = control(kWaits[static_cast<std::size_t>(wait.site.kind)]), .a = site});
  if (wait.site.kind == WaitSite::Kind::kActiveMask) return void(out_.emit({control(Control::kReadMask), results[0]}));
  move_rows(Control::kReadRows, wait.site.operands, results);
  // A barrier that counts nothing gives 0.
  if (results.empty() && out_.registers().is_used(call) && !call.getType()->isStructTy())
    out_.emit({splat(Type::kU32), out_.result(call)});
}

std::uint32_t EffectEmitter::add_native(const llvm::Function& declaration) {
  const ir::Native& native = natives_.at(declaration.getName().str());
  program_.natives.push_back({native.address, native.invoke});
  return program_.natives.size() - 1;
}

void EffectEmitter::emit_native(llvm::CallInst& call) {
  Words arguments = {call.arg_size()};
  for (llvm::Value* argument : call.args())
    arguments.append({out_.operand(argument), lane_bytes(lane_type_of(argument->getType()))});
  const bool has_result = !call.getType()->isVoidTy();
  out_.emit({control(Control::kCallNative), has_result ? out_.result(call) : 0, add_native(*call.getCalledFunction()),
             out_.add_list(arguments), has_result ? lane_bytes(lane_type_of(call.getType())) : 0},
            kLaneByLaneWork * call.arg_size());
}

void EffectEmitter::emit_per_strand(llvm::CallInst& mark) {
  const PerStrandCall call(mark);
  Words list = {call.line, call.detail, static_cast<std::uint32_t>(call.operands.size()), 0};
  for (const auto [index, operand] : llvm::enumerate(call.operands)) {
    const std::optional<std::uint64_t> constant = immediate_bits(operand);
    if (constant) list[3] |= 1U << index;
    list.append({constant ? static_cast<std::uint32_t>(*constant) : out_.operand(operand),
                 static_cast<std::uint32_t>(constant.value_or(0) >> 32)});
  }
  for (unsigned i = 0; i < call.results; ++i) list.push_back(out_.result(mark, i));
  const bool is_conditional = call.timing == StrandTiming::kIfSet;
  // It adds no work, so that observing a kernel does not change how it is scheduled.
  out_.emit({control(is_conditional ? Control::kCallPerStrandIfSet : Control::kCallPerStrand),
             is_conditional ? out_.operand(call.operands[0]) : 0, add_native(*call.native), out_.add_list(list),
             call.results},
            0);
}

void EffectEmitter::emit_atomic(llvm::Instruction& atomic) {
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&atomic);
  llvm::Value* value = atomic.getOperand(update != nullptr ? 1 : 2);
  const bool is_block_private = llvm::getAtomicSyncScopeID(&atomic) == llvm::SyncScope::SingleThread;
  const Register operand = out_.operand(value), expected = update ? operand : out_.operand(atomic.getOperand(1));
  const Register old = out_.emit({bytecode::atomic(stored_bytes(atomic, value->getType()), is_block_private),
                                  out_.result(atomic), out_.operand(atomic.getOperand(0)), operand, expected,
                                  static_cast<std::uint64_t>(update ? atomic_of(*update) : Atomic::kSwapIfEqual)},
                                 kLaneByLaneWork);
  if (update != nullptr) return;
  out_.emit(
      {binary(bytecode::Binary::kEqual, lane_type_of(value->getType()), false), out_.result(atomic, 1), old, expected});
}

}  // namespace twinwarp::sim::schedule::interpreted
