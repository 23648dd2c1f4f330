#include "backend_sim/schedule/pauses.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "backend_sim/schedule/calls.h"
#include "backend_sim/schedule/vocabulary.h"
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::schedule {
namespace {

// The values of which the address is a linear combination.
llvm::SmallSetVector<const llvm::Value*, 32> terms_of(const llvm::Value* address) {
  using Op = llvm::Instruction;
  constexpr unsigned kLinear[] = {Op::Add, Op::Sub, Op::Mul, Op::Shl, Op::Or, Op::Xor, Op::PHI};
  llvm::SmallSetVector<const llvm::Value*, 32> terms;
  terms.insert(address);
  for (std::size_t i = 0; i < terms.size() && i < tuning::kMaxAddressTerms; ++i) {
    const auto* term = llvm::dyn_cast<Op>(terms[i]);
    if (term && (term->isCast() || llvm::is_contained(kLinear, term->getOpcode())))
      terms.insert_range(term->operand_values());
  }
  return terms;
}

bool is_windows(const llvm::Value* value) {
  return mark_of(value) == Mark::kContextField &&
         immediate_of(*llvm::cast<llvm::CallInst>(value)) == offsetof(BlockContext, windows);
}

// A generic address may be in shared memory, unless it is based on a kernel parameter or on a later window.
bool may_be_shared(const MemoryCall& access) {
  if (access.access.space != Space::kGeneric) return access.access.space == Space::kShared;
  bool is_from_parameter = false;
  for (const llvm::Value* term : terms_of(access.address)) {
    is_from_parameter |= mark_of(term) == Mark::kParameter && term->getType()->isIntegerTy(64);
    const auto* sum = llvm::dyn_cast<llvm::BinaryOperator>(term);
    if (!sum || !is_windows(sum->getOperand(0))) continue;
    const auto* offset = llvm::dyn_cast<llvm::ConstantInt>(sum->getOperand(1));
    return !offset || offset->getZExtValue() < kWindowBytes;
  }
  return !is_from_parameter;
}

bool writes_shared(const llvm::Instruction& instruction) {
  const std::optional<Mark> mark = mark_of(&instruction);
  return (mark == Mark::kStore || mark == Mark::kResolve) &&
         may_be_shared(MemoryCall(llvm::cast<llvm::CallInst>(instruction)));
}

bool is_blocking_barrier(const llvm::Instruction& instruction) {
  return mark_of(&instruction) == Mark::kBarrier &&
         BarrierCall(llvm::cast<llvm::CallInst>(instruction)).mode != BarrierMode::kArrive;
}

bool is_soon_followed_by_write(const llvm::Instruction& read) {
  llvm::SmallSetVector<const llvm::Instruction*, 32> next;
  const auto enqueue = [&](const llvm::Instruction* instruction) {
    while (mark_of(instruction) == Mark::kPerStrand || native_kind(*instruction) == NativeKind::kInstrumentation)
      instruction = instruction->getNextNode();
    next.insert(instruction);
  };
  enqueue(&read);
  for (std::size_t i = 0; i < next.size() && i < tuning::kMaxReadToWriteDistance; ++i) {
    const llvm::Instruction* instruction = next[i];
    if (writes_shared(*instruction)) return true;
    if (mark_of(instruction) == Mark::kBarrier || mark_of(instruction) == Mark::kCollective) continue;
    if (!instruction->isTerminator()) {
      enqueue(instruction->getNextNode());
      continue;
    }
    for (const llvm::BasicBlock* block : llvm::successors(instruction)) enqueue(&block->front());
  }
  return false;
}

// Excludes in-place updates such as `part[t] += part[t + s]`, where each thread reads its own elements and writes at
// once. A race there fails on a GPU too, and a pause would double the phases of a tree reduction.
bool reads_shared(const llvm::Instruction& instruction) {
  if (mark_of(&instruction) == Mark::kCollective)
    return CollectiveCall(llvm::cast<llvm::CallInst>(instruction)).kind == NativeKind::kSharedMatrixLoad;
  if (mark_of(&instruction) != Mark::kLoad) return false;
  const MemoryCall load(llvm::cast<llvm::CallInst>(instruction));
  const auto is_thread_id = [](const llvm::Value* term) { return mark_of(term) == Mark::kThreadId; };
  return may_be_shared(load) &&
         !(llvm::any_of(terms_of(load.address), is_thread_id) && is_soon_followed_by_write(instruction));
}

struct Tests {
  ThroughCalls barriers, reads, writes;
};

class PausePlacer {
 public:
  PausePlacer(llvm::Function& function, const Tests& tests)
      : function_(function), tests_(tests), dominators_(function), loops_(dominators_) {}

  void run() {
    const llvm::ReversePostOrderTraversal<llvm::Function*> order(&function_);
    for (llvm::BasicBlock* block : order) {
      for (llvm::Instruction& instruction : *block) {
        if (is_event(instruction)) last_events_[block] = &instruction;
        if (!tests_.barriers(instruction)) continue;
        for (const llvm::Loop* loop = loops_.getLoopFor(block); loop; loop = loop->getParentLoop())
          loops_with_barriers_.insert(loop);
      }
    }
    for (llvm::BasicBlock* block : order) place_for_writes_of(*block);
  }

 private:
  // An event is a read, or a wait that protects the reads before it.
  static bool is_barrier_or_pause(const llvm::Instruction& event) {
    return is_blocking_barrier(event) || mark_of(&event) == Mark::kPause;
  }
  bool is_event(const llvm::Instruction& instruction) const {
    return is_barrier_or_pause(instruction) || tests_.reads(instruction);
  }

  // Loops with no barrier get no pause, so that a phase has few pauses.
  bool may_pause_in(const llvm::BasicBlock* block) const {
    const llvm::Loop* loop = loops_.getLoopFor(block);
    return !loop || loops_with_barriers_.contains(loop);
  }

  void place_for_writes_of(llvm::BasicBlock& block) {
    llvm::Instruction* event = nullptr;
    bool has_looked_back = false;
    for (llvm::Instruction& instruction : block) {
      if (!(event && is_barrier_or_pause(*event)) && tests_.writes(instruction)) {
        if (event && may_pause_in(&block)) {
          event = pause_before(*event->getNextNode());
        } else if (!std::exchange(has_looked_back, true)) {
          place_ahead_of(block);
        }
      }
      if (is_event(instruction)) event = &instruction;
    }
  }

  // Places the pause as early as possible, outside the branch that selects the writer. If all threads pause, they keep
  // their order.
  void place_ahead_of(llvm::BasicBlock& start) {
    llvm::Instruction* position = nullptr;
    for (llvm::BasicBlock* block = &start; !block->isEntryBlock() && !guarded_.contains(block);) {
      if (may_pause_in(block)) position = &*block->getFirstInsertionPt();
      llvm::BasicBlock* dominator = dominators_.getNode(block)->getIDom()->getBlock();
      const auto [finds_read, finds_dominator] = look_back(*block, *dominator);
      llvm::Instruction* event = finds_dominator ? last_events_.lookup(dominator) : nullptr;
      const bool dominator_reads = event && !is_barrier_or_pause(*event);
      if (dominator_reads && may_pause_in(dominator) && !(finds_read && position)) position = event->getNextNode();
      if (position && (finds_read || dominator_reads)) {
        pause_before(*position);
        break;
      }
      if (!finds_dominator || (event && !dominator_reads)) break;
      block = dominator;
    }
    if (may_pause_in(&start)) guarded_.insert(&start);
  }

  // Walks each path into the block back to its latest event. Returns whether any path finds a read, and whether any
  // reaches the dominator.
  std::pair<bool, bool> look_back(llvm::BasicBlock& block, const llvm::BasicBlock& dominator) const {
    bool finds_read = false, finds_dominator = false;
    llvm::SmallSetVector<llvm::BasicBlock*, 16> before(llvm::pred_begin(&block), llvm::pred_end(&block));
    for (std::size_t i = 0; i < before.size(); ++i) {
      const llvm::Instruction* event = last_events_.lookup(before[i]);
      if (before[i] == &dominator) {
        finds_dominator = true;
      } else if (!event || !is_barrier_or_pause(*event)) {
        finds_read |= event != nullptr;
        before.insert_range(llvm::predecessors(before[i]));
      }
    }
    return {finds_read, finds_dominator};
  }

  llvm::Instruction* pause_before(llvm::Instruction& position) {
    llvm::IRBuilder<> ir(&position);
    MarkBuilder(ir).pause();
    llvm::Instruction*& last = last_events_[position.getParent()];
    if (!last || last->comesBefore(&position)) last = position.getPrevNode();
    return position.getPrevNode();
  }

  llvm::Function& function_;
  const Tests& tests_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::SmallPtrSet<const llvm::Loop*, 8> loops_with_barriers_;
  llvm::DenseMap<const llvm::BasicBlock*, llvm::Instruction*> last_events_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> guarded_;  // Every path from a read to these passes a wait.
};

}  // namespace

void add_pauses(std::span<llvm::Function* const> functions) {
  const llvm::Module& module = *functions.front()->getParent();
  const Tests tests{{module, is_blocking_barrier}, {module, reads_shared}, {module, writes_shared}};
  for (llvm::Function* function : functions) {
    if (llvm::any_of(llvm::instructions(*function), std::cref(tests.barriers))) PausePlacer(*function, tests).run();
  }
}

}  // namespace twinwarp::sim::schedule
