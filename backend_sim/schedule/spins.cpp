#include "backend_sim/schedule/spins.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "backend_sim/abi/device_calls.h"
#include "backend_sim/ir/lines.h"
#include "backend_sim/schedule/calls.h"
#include "backend_sim/schedule/loop_slice.h"
#include "backend_sim/schedule/passes.h"
#include "backend_sim/schedule/vocabulary.h"
#include "backend_sim/schedule/waits.h"

namespace twinwarp::sim::schedule {
namespace {

using Instructions = llvm::SmallVector<llvm::Instruction*>;

bool is_polling_native(const llvm::Instruction& instruction) { return native_kind(instruction) == NativeKind::kPoll; }
bool reads_clock(const llvm::Instruction& instruction) { return native_kind(instruction) == NativeKind::kClock; }
bool is_instrumentation(const llvm::Instruction& instruction) {
  return native_kind(instruction) == NativeKind::kInstrumentation || mark_of(&instruction) == Mark::kPerStrand;
}
bool is_yield(const llvm::Instruction& instruction) { return mark_of(&instruction) == Mark::kYield; }
bool is_barrier(const llvm::Instruction& instruction) { return mark_of(&instruction) == Mark::kBarrier; }
bool is_fence(const llvm::Instruction& instruction) { return llvm::isa<llvm::FenceInst>(instruction); }
bool may_wait(const llvm::Instruction& instruction) { return polls(instruction) || is_yield(instruction); }

// Whether the instruction's timing or operands matter to other threads. Clock reads do not count, since a spin loop may
// use a counter or a clock to choose how long to sleep.
bool has_side_effect(const llvm::Instruction& instruction) {
  const std::optional<Mark> mark = mark_of(&instruction);
  return instruction.mayReadOrWriteMemory() && mark != Mark::kYield && mark != Mark::kPause &&
         mark != Mark::kNoteLoop && !is_fence(instruction) && !reads_clock(instruction) &&
         !is_instrumentation(instruction);
}

// Whether the instruction changes state that the device does not compare between iterations.
bool has_hidden_effect(const llvm::Instruction& instruction) {
  if (is_barrier(instruction)) return BarrierCall(llvm::cast<llvm::CallInst>(instruction)).mode == BarrierMode::kArrive;
  return native_kind(instruction) && has_side_effect(instruction) && !is_polling_native(instruction) &&
         !is_atomic(instruction);
}

bool is_write(const llvm::Instruction& instruction) {
  return mark_of(&instruction) == Mark::kStore || mark_of(&instruction) == Mark::kResolve;
}

bool changes_memory(const llvm::Instruction& instruction) {
  return is_write(instruction) || has_hidden_effect(instruction);
}

bool reads_outside_block(const llvm::Instruction& instruction) {
  if (mark_of(&instruction) != Mark::kLoad && mark_of(&instruction) != Mark::kResolve)
    return native_kind(instruction) && !is_instrumentation(instruction);
  const Space space = MemoryCall(llvm::cast<llvm::CallInst>(instruction)).access.space;
  return space == Space::kGlobal || space == Space::kGeneric;
}

// Whether repeating the instruction with the same operands changes nothing further.
bool is_idempotent(const llvm::Instruction& instruction) {
  using Op = llvm::AtomicRMWInst;
  if (const auto* update = llvm::dyn_cast<Op>(&instruction)) {
    const auto* operand = llvm::dyn_cast<llvm::Constant>(update->getValOperand());
    return (operand && operand->isNullValue()) ||
           llvm::is_contained({Op::Xchg, Op::And, Op::Or, Op::Min, Op::Max, Op::UMin, Op::UMax},
                              update->getOperation());
  }
  // Plain loads and stores pass a call's arguments and results.
  if (lifted_callee(instruction) || llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) return true;
  return !has_side_effect(instruction) || mark_of(&instruction) == Mark::kLoad ||
         mark_of(&instruction) == Mark::kResolve || is_polling_native(instruction) ||
         llvm::isa<llvm::AtomicCmpXchgInst>(instruction);
}

// Whether each iteration adds an invariant to the phi, so that no two iterations are alike.
bool is_counter(const llvm::PHINode& phi, const llvm::Loop& loop) {
  return llvm::all_of(phi.incoming_values(), [&](const llvm::Use& incoming) {
    if (!loop.contains(phi.getIncomingBlock(incoming))) return true;
    const auto* sum = llvm::dyn_cast<llvm::BinaryOperator>(incoming.get());
    for (; sum && sum->getOpcode() == llvm::Instruction::Add && loop.isLoopInvariant(sum->getOperand(1));
         sum = llvm::dyn_cast<llvm::BinaryOperator>(sum->getOperand(0))) {
      if (sum->getOperand(0) == &phi) return true;
    }
    return false;
  });
}

bool yields_in_every_round(const llvm::Loop& loop) {
  llvm::SmallSetVector<const llvm::BasicBlock*, 16> reached;
  reached.insert(loop.getHeader());
  for (std::size_t i = 0; i < reached.size(); ++i) {
    if (!loop.contains(reached[i]) || llvm::any_of(*reached[i], is_yield)) continue;
    if (loop.isLoopLatch(reached[i])) return false;
    reached.insert_range(llvm::successors(reached[i]));
  }
  return true;
}

bool may_take_lock(const llvm::Instruction& instruction) {
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
  return polls(instruction) && (llvm::isa<llvm::AtomicCmpXchgInst>(instruction) ||
                                (update != nullptr && update->getOperation() == llvm::AtomicRMWInst::Xchg));
}

// The line of the loop's back edge. A loop that the lifter generated has the line of its instruction.
unsigned line_of_loop(const llvm::Loop& loop, const llvm::LoopInfo& loops) {
  for (const llvm::BasicBlock* block : llvm::reverse(loop.blocks())) {
    const auto is_note = [](const llvm::Instruction& instruction) { return mark_of(&instruction) == Mark::kNoteLoop; };
    const auto note = llvm::find_if(*block, is_note);
    if (loops.getLoopFor(block) == &loop && note != block->end()) return ir::line_of(*note);
  }
  return ir::line_of(*loop.getHeader()->getTerminator());
}

// Appends the instructions of every function that these may call.
Instructions with_callees(Instructions instructions) {
  llvm::SmallPtrSet<const llvm::Function*, 8> seen;
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    llvm::Function* callee = lifted_callee(*instructions[i]);
    if (callee && seen.insert(callee).second)
      llvm::append_range(instructions, llvm::make_pointer_range(llvm::instructions(*callee)));
  }
  return instructions;
}

bool has(llvm::ArrayRef<llvm::Instruction*> instructions, const auto& test) {
  return llvm::any_of(instructions, [&](const llvm::Instruction* instruction) { return test(*instruction); });
}

// A possible spin loop. It refers to instructions, since its basic blocks are about to be split.
struct Spin {
  llvm::Instruction* top;
  Instructions exits;
  llvm::SmallVector<llvm::PHINode*> carried;
  unsigned line;
  bool reads_outside_block;
};

class SpinFinder {
 public:
  explicit SpinFinder(const llvm::Module& module)
      : waits_(module, may_wait),
        fences_(module, is_fence),
        barriers_(module, is_barrier),
        changes_(module, changes_memory),
        clocks_(module, reads_clock) {}

  void visit(llvm::Function& function) {
    const auto may_poll = [&](const llvm::Instruction& instruction) {
      return waits_(instruction) || fences_(instruction);
    };
    if (llvm::any_of(llvm::instructions(function), may_poll) && is_irreducible(function))
      normalize_control_flow(function);
    const llvm::LoopInfo loops{llvm::DominatorTree(function)};
    const auto outer_first = loops.getLoopsInPreorder();
    for (const llvm::Loop* loop : llvm::reverse(outer_first)) visit(*loop, loops);
  }

  const std::vector<Spin>& spins() const { return spins_; }
  llvm::ArrayRef<llvm::Instruction*> changes_in_spins() const { return changes_in_spins_.getArrayRef(); }

 private:
  void visit(const llvm::Loop& loop, const llvm::LoopInfo& loops) {
    Instructions body;
    for (llvm::BasicBlock* block : loop.blocks()) llvm::append_range(body, llvm::make_pointer_range(*block));
    const bool waits = has(body, waits_), fences = has(body, fences_);
    if (!waits && !fences && has(body, changes_) && !has(body, barriers_)) return;

    // `while (*flag == 0) __threadfence();` has no strong load, but it works on a GPU.
    LoopSlice slice(loop);
    const bool is_fenced_poll = fences && has(slice.instructions(), has_side_effect);
    if (!waits && !is_fenced_poll && !slice.carried().empty()) return;
    Instructions with_side_effects;
    llvm::copy_if(body, std::back_inserter(with_side_effects),
                  [](const llvm::Instruction* each) { return has_side_effect(*each); });
    slice.add(with_side_effects);
    const llvm::SmallVector<llvm::PHINode*> carried = slice.carried();
    if (!waits && !is_fenced_poll && !carried.empty()) return;

    const unsigned line = line_of_loop(loop, loops);
    const bool may_repeat = !has(slice.instructions(), clocks_) &&
                            llvm::none_of(carried, [&](const llvm::PHINode* phi) { return is_counter(*phi, loop); });
    llvm::Instruction* top = &*loop.getHeader()->getFirstInsertionPt();
    if ((may_repeat || is_fenced_poll) && !yields_in_every_round(loop)) {
      llvm::IRBuilder<> ir(top);
      MarkBuilder marks(ir);
      marks.set_line(line);
      marks.yield();
      body.push_back(top->getPrevNode());
    }
    if (!may_repeat) return;
    body = with_callees(std::move(body));
    if (loop.isInnermost() && carried.empty() && !has(body, std::not_fn(is_idempotent))) {
      for (llvm::Instruction* instruction : body) {
        if (is_yield(*instruction)) set_only_polls(*instruction);
      }
    }
    add_spin(loop, {.top = top, .carried = carried, .line = line}, body);
  }

  void add_spin(const llvm::Loop& loop, Spin spin, const Instructions& reached) {
    // With recursion, the iterations of two activations could be mistaken for those of one.
    if (has(reached, [&](const llvm::Instruction& each) { return lifted_callee(each) == spin.top->getFunction(); }))
      return;
    spin.reads_outside_block = has(reached, reads_outside_block);
    llvm::SmallVector<llvm::BasicBlock*> exits;
    loop.getUniqueExitBlocks(exits);
    for (llvm::BasicBlock* exit : exits) spin.exits.push_back(&*exit->getFirstInsertionPt());
    spins_.push_back(std::move(spin));
    for (llvm::Instruction* instruction : reached) {
      if (changes_memory(*instruction)) changes_in_spins_.insert(instruction);
    }
  }

  ThroughCalls waits_, fences_, barriers_, changes_, clocks_;
  std::vector<Spin> spins_;
  llvm::SetVector<llvm::Instruction*> changes_in_spins_;
};

// A call to the device that is made only while the block is watched.
class Report {
 public:
  Report(llvm::Instruction& before, Natives& natives) : ir(&before), natives_(natives) {
    ir.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(MarkBuilder(ir).is_watched(), before.getIterator(), false));
  }

  template <class Function>
  void call(const std::string& name, Function* function, llvm::SmallVector<llvm::Value*> arguments) {
    natives_[name] = ir::Native(function);
    arguments.insert(arguments.begin(), MarkBuilder(ir).block());
    const auto types = llvm::map_to_vector(arguments, [](const llvm::Value* argument) { return argument->getType(); });
    llvm::Module& module = *ir.GetInsertBlock()->getModule();
    ir.CreateCall(module.getOrInsertFunction(name, llvm::FunctionType::get(ir.getVoidTy(), types, false)), arguments);
  }

  llvm::Value* thread() { return MarkBuilder(ir).thread_index(); }

  llvm::IRBuilder<> ir;

 private:
  Natives& natives_;
};

llvm::Value* digest_of(llvm::IRBuilder<>& ir, llvm::ArrayRef<llvm::PHINode*> values) {
  constexpr std::uint64_t kOddFactor = 0x9e3779b97f4a7c15;
  llvm::Value* digest = ir.getInt64(0);
  for (llvm::PHINode* value : values) {
    const unsigned width = value->getDataLayout().getTypeSizeInBits(value->getType());
    llvm::Value* bits = ir.CreateBitOrPointerCast(ir.CreateFreeze(value), ir.getIntNTy(width));
    for (unsigned shift = 0; shift < width; shift += 64) {
      llvm::Value* word = ir.CreateZExtOrTrunc(ir.CreateLShr(bits, shift), ir.getInt64Ty());
      digest = ir.CreateMul(ir.CreateXor(digest, word), ir.getInt64(kOddFactor));
      digest = ir.CreateXor(digest, ir.CreateLShr(digest, 32));
    }
  }
  return digest;
}

void report_rounds(const Spin& spin, std::uint32_t number, Natives& natives) {
  Report round(*spin.top, natives);
  llvm::IRBuilder<>& ir = round.ir;
  round.call("device.note_iteration", &note_iteration,
             {round.thread(), ir.getInt32(number), ir.getInt32(spin.line), ir.getInt32(spin.reads_outside_block),
              digest_of(ir, spin.carried)});
  for (llvm::Instruction* exit : spin.exits) {
    Report leaving(*exit, natives);
    leaving.call("device.note_leaving", &note_leaving, {leaving.thread(), ir.getInt32(number)});
  }
}

void report_change(llvm::Instruction& change, Natives& natives) {
  if (!is_write(change)) return Report(change, natives).call("device.note_progress", &note_progress, {});
  const MemoryCall write(llvm::cast<llvm::CallInst>(change));
  if (write.access.space == Space::kLocal) return;
  Report report(change, natives);
  llvm::IRBuilder<>& ir = report.ir;
  report.call("device.note_write", &note_write,
              {report.thread(), ir.getInt32(static_cast<std::uint32_t>(write.access.space)), write.address,
               ir.getInt32(write.bytes), ir.getInt32(write.access.is_strong() || write.stored.empty())});
}

}  // namespace

void unmerge_lock_loops(llvm::Function& function) {
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    llvm::BasicBlock* header = loop->getHeader();
    if (loop->getNumBackEdges() < 2 || !header->phis().empty() || llvm::none_of(*header, may_take_lock)) continue;
    llvm::SmallSetVector<llvm::BasicBlock*, 4> outer(llvm::pred_begin(header), llvm::pred_end(header));
    const auto latches = llvm::make_filter_range(loop->blocks(), [&](auto* block) { return outer.contains(block); });
    outer.remove(*latches.begin());
    llvm::SplitBlockPredecessors(header, outer.getArrayRef(), "");
  }
}

void add_spin_reports(std::span<llvm::Function* const> functions, Natives& natives) {
  SpinFinder finder(*functions.front()->getParent());
  for (llvm::Function* function : functions) finder.visit(*function);
  for (const auto& [number, spin] : llvm::enumerate(finder.spins())) report_rounds(spin, number, natives);
  // In reverse, so that splitting blocks moves no instruction twice.
  for (llvm::Instruction* change : llvm::reverse(finder.changes_in_spins())) report_change(*change, natives);
}

}  // namespace twinwarp::sim::schedule
