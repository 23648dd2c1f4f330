// The thread schedule: lifted code stays scalar, and each function's first parameter becomes its thread's Strand.
#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "backend_sim/abi/device_calls.h"
#include "backend_sim/schedule/block_ir.h"
#include "backend_sim/schedule/calls.h"
#include "backend_sim/schedule/canonical_nan.h"
#include "backend_sim/schedule/entry.h"
#include "backend_sim/schedule/look_ups.h"
#include "backend_sim/schedule/passes.h"
#include "backend_sim/schedule/pauses.h"
#include "backend_sim/schedule/spins.h"
#include "backend_sim/schedule/thread/thread_schedule.h"
#include "backend_sim/schedule/waits.h"
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::schedule::thread {
namespace {

// Lowers the marks of one function.
class ThreadLowering {
 public:
  ThreadLowering(llvm::Function& function, Natives& natives, ExecutionPlan& plan)
      : function_(function),
        natives_(natives),
        plan_(plan),
        strand_(function.getArg(0)),
        ir_(end_of_preamble(function)),
        block_(ir_, read_strand(ir_.getPtrTy(), offsetof(Strand, block)), &*ir_.GetInsertPoint(), natives),
        thread_(read_strand(ir_.getInt32Ty(), offsetof(Strand, first_thread))) {}

  void run() {
    check_stack();
    std::vector<llvm::CallInst*> marks;
    for (llvm::Instruction& instruction : llvm::instructions(function_)) {
      if (mark_of(&instruction)) marks.push_back(llvm::cast<llvm::CallInst>(&instruction));
    }
    // Lowering a mark moves the rest of its block, so long blocks are split first, from the end.
    for (std::size_t end = marks.size(); end > tuning::kMarksPerBasicBlock;) {
      end -= tuning::kMarksPerBasicBlock;
      marks[end]->getParent()->splitBasicBlock(marks[end]);
    }
    for (llvm::CallInst* mark : marks) {
      ir_.SetInsertPoint(mark);
      replace(*mark, lower(*mark));
    }
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function_))) {
      lower_block_scope_atomic(instruction);
    }
  }

 private:
  using Values = BlockIr::Values;

  // Every alloca must be in the preamble. A later one would be missing from the frame's size, and in a function that is
  // cut into segments it would end with its segment.
  static llvm::Instruction* end_of_preamble(llvm::Function& function) {
    llvm::BasicBlock& entry = function.getEntryBlock();
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
      if (llvm::isa<llvm::AllocaInst>(instruction) && &instruction != &entry.front())
        instruction.moveBefore(entry, entry.begin());
    }
    entry.splitBasicBlock(entry.getFirstNonPHIOrDbgOrAlloca());
    return entry.getTerminator();
  }

  llvm::Value* read_strand(llvm::Type* type, std::size_t offset) {
    return ir_.CreateLoad(type, byte_offset(ir_, strand_, offset));
  }

  // A fiber's stack has no guard page.
  void check_stack() {
    ir_.SetInsertPoint(&function_.getEntryBlock().getSingleSuccessor()->front());
    llvm::Value* limit = read_strand(ir_.getPtrTy(), offsetof(Strand, stack_limit));
    block_.branch(
        ir_.CreateICmpUGT(ir_.CreateStackSave(), limit), [] {},
        [&] { block_.call("overflow_stack", &overflow_stack, ir_.getVoidTy(), {strand_})->setDoesNotReturn(); });
  }

  void replace(llvm::CallInst& mark, const Values& results) {
    llvm::Value* whole = llvm::PoisonValue::get(mark.getType()->isVoidTy() ? ir_.getInt32Ty() : mark.getType());
    for (unsigned i = 0; i < results.size(); ++i) {
      whole = mark.getType()->isStructTy() ? ir_.CreateInsertValue(whole, results[i], i) : results[i];
    }
    if (!mark.use_empty()) mark.replaceAllUsesWith(whole);
    mark.eraseFromParent();
  }

  Values lower(llvm::CallInst& mark) {
    llvm::Type* type = mark.getType();
    switch (*mark_of(&mark)) {
      case Mark::kBlock:
        return {block_.block()};
      case Mark::kContextField:
        return {block_.field(type, immediate_of(mark))};
      case Mark::kParameter:
        return {block_.parameter(type, immediate_of(mark))};
      case Mark::kThreadIndex:
        return {thread_};
      case Mark::kThreadId:
        return {read_strand(type, offsetof(Strand, thread_id) + immediate_of(mark) * sizeof(std::uint32_t))};
      case Mark::kBlockSize:
        return {block_.field(type, offsetof(BlockContext, block_size) + immediate_of(mark) * sizeof(std::uint32_t))};
      case Mark::kLoad:
      case Mark::kStore:
      case Mark::kResolve:
        return lower_access(MemoryCall(mark));
      case Mark::kNoteLoop:
        block_.note_loop(immediate_of(mark));
        return {};
      case Mark::kIsWatched:
        return {block_.is_watched()};
      case Mark::kPerStrand:
        return lower_per_strand(PerStrandCall(mark));
      case Mark::kExit:
        plan_.needs_fibers = true;
        block_.call("exit_thread", &exit_thread, ir_.getVoidTy(), {strand_});
        return {};
      default:
        return lower_wait(describe_wait(mark, natives_));
    }
  }

  Values lower_access(const MemoryCall& access) {
    llvm::Value* pointer = block_.resolve(access, access.address, thread_);
    if (!access.element) return {pointer};
    if (access.stored.empty()) return block_.load(access, pointer);
    block_.store(access, pointer, access.stored);
    return {};
  }

  Values lower_per_strand(const PerStrandCall& call) {
    const auto emit = [&] {
      return block_.call_per_strand(call, thread_, ir_.getInt32(1), call.operands, ir_.getInt32Ty());
    };
    if (call.timing != StrandTiming::kIfSet) return emit();
    block_.branch(ir_.CreateIsNull(ir_.CreateFreeze(call.operands[0])), [] {}, emit);
    return {};
  }

  Values lower_wait(const Wait& wait) {
    const auto word = [](unsigned row) { return sizeof(Strand) + row * sizeof(std::uint32_t); };
    for (unsigned i = 0; i < wait.site.operands; ++i) {
      ir_.CreateStore(wait.operands[i], byte_offset(ir_, strand_, word(i)));
    }
    ir_.CreateStore(ir_.getInt32(plan_.sites.size()), byte_offset(ir_, strand_, offsetof(Strand, site)));
    plan_.sites.push_back(wait.site);
    plan_.needs_fibers = true;
    block_.call("suspend", &suspend, ir_.getVoidTy(), {strand_});
    Values results;
    for (unsigned i = 0; i < wait.site.results; ++i) {
      results.push_back(read_strand(ir_.getInt32Ty(), word(wait.site.operands + i)));
    }
    return results;
  }

  llvm::Function& function_;
  Natives& natives_;
  ExecutionPlan& plan_;
  llvm::Value* strand_;
  llvm::IRBuilder<> ir_;
  BlockIr block_;
  llvm::Value* thread_;
};

// The access itself, or the instrumentation that opens it.
llvm::Instruction& start_of(llvm::Instruction& access) {
  llvm::Instruction* earlier = access.getPrevNode();
  while (earlier && mark_of(earlier) != Mark::kPerStrand && !communicates(*earlier)) earlier = earlier->getPrevNode();
  const bool opens = earlier && mark_of(earlier) == Mark::kPerStrand &&
                     PerStrandCall(*llvm::cast<llvm::CallInst>(earlier)).timing == StrandTiming::kOpensAccess;
  return opens ? *earlier : access;
}

// Yielding at each such access lets a lock's holder run, and keeps legacy warp-synchronous code in step.
void yield_before_communication(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (communicates(instruction)) yield_for(instruction, start_of(instruction));
  }
}

// `simplify` merges the bounds checks of one address, in time quadratic in their number.
bool repeats_an_address_often(llvm::Function& function) {
  llvm::DenseMap<const llvm::Value*, unsigned> accesses;
  return llvm::any_of(llvm::instructions(function), [&](llvm::Instruction& instruction) {
    const std::optional<Mark> mark = mark_of(&instruction);
    const bool is_access = mark == Mark::kLoad || mark == Mark::kStore || mark == Mark::kResolve;
    return is_access &&
           ++accesses[MemoryCall(llvm::cast<llvm::CallInst>(instruction)).address] > tuning::kMaxAccessesToOneAddress;
  });
}

// A call adds its function's size to BlockContext::work, and an iteration its loop's.
void count_work(llvm::Function& function) {
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  llvm::MapVector<llvm::BasicBlock*, std::uint64_t> sizes;
  for (const llvm::BasicBlock& block : function) {
    const llvm::Loop* loop = loops.getLoopFor(&block);
    sizes[loop ? loop->getHeader() : &function.getEntryBlock()] += count_instructions(block);
  }
  for (const auto& [start, size] : sizes) {
    llvm::IRBuilder<> ir(start, start->getFirstNonPHIOrDbgOrAlloca());
    llvm::Value* work = byte_offset(ir, MarkBuilder(ir).block(), offsetof(BlockContext, work));
    ir.CreateStore(ir.CreateAdd(ir.CreateLoad(ir.getInt64Ty(), work), ir.getInt64(size)), work);
  }
}

}  // namespace

ExecutionPlan schedule_threads(LiftedKernel& kernel, bool counts_work) {
  ExecutionPlan plan{.schedule = Schedule::kThread};
  const std::vector<llvm::Function*> functions = lifted_functions(*kernel.entry->getParent());
  for (llvm::Function* function : functions) {
    simplify(*function);
    lower_canonical_nans(*function);
    unmerge_lock_loops(*function);
    yield_before_communication(*function);
  }
  add_pauses(functions);
  add_spin_reports(functions, kernel.natives);
  for (llvm::Function* function : functions) {
    if (counts_work) {
      plan.size += count_instructions(*function);
      count_work(*function);
    }
    const bool is_slow_to_simplify = repeats_an_address_often(*function);
    ThreadLowering(*function, kernel.natives, plan).run();
    if (!is_slow_to_simplify) simplify(*function);
    lower_look_ups(*function);
    function->addFnAttr("frame-pointer", "all");  // So that a fault can name its callers.
  }
  plan.frame_bytes = bytes_through_rows(plan);
  kernel.entry->setName(kEntryName);
  kernel.entry->setLinkage(llvm::Function::ExternalLinkage);
  return plan;
}

}  // namespace twinwarp::sim::schedule::thread
