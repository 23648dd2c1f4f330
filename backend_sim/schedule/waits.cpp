#include "backend_sim/schedule/waits.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include <llvm/Analysis/LoopInfo.h>
#include <algorithm>

#include "backend_sim/ir/lines.h"
#include "backend_sim/schedule/calls.h"
#include "backend_sim/schedule/vocabulary.h"

namespace twinwarp::sim::schedule {
namespace {

constexpr llvm::StringLiteral kOnlyPolls = "twinwarp.only_polls";

bool is_strong_access(const llvm::Instruction& instruction, Mark mark) {
  return mark_of(&instruction) == mark && MemoryCall(llvm::cast<llvm::CallInst>(instruction)).access.is_strong();
}

bool is_resolved_pointer(const llvm::Value* value) { return mark_of(value) == Mark::kResolve; }

unsigned line_of_access(const llvm::Instruction& access) {
  if (lifted_callee(access)) return ir::line_of(access);
  const llvm::Value* marked = mark_of(&access) ? &access : *llvm::find_if(access.operand_values(), is_resolved_pointer);
  return MemoryCall(*llvm::cast<llvm::CallInst>(marked)).line;
}

}  // namespace

bool is_atomic(const llvm::Instruction& instruction) {
  return llvm::any_of(instruction.operand_values(), is_resolved_pointer);
}

bool polls(const llvm::Instruction& instruction) {
  if (instruction.use_empty()) return false;
  return is_strong_access(instruction, Mark::kLoad) || is_atomic(instruction);
}

bool communicates(const llvm::Instruction& instruction) {
  return polls(instruction) || is_strong_access(instruction, Mark::kStore);
}

void yield_for(const llvm::Instruction& access, llvm::Instruction& before) {
  llvm::IRBuilder<> ir(&before);
  MarkBuilder marks(ir);
  marks.set_line(line_of_access(access));
  marks.yield();
}

void yield_in_polling_loops(std::span<llvm::Function* const> functions) {
  const ThroughCalls may_poll(*functions.front()->getParent(), polls);
  for (llvm::Function* function : functions) {
    if (llvm::none_of(llvm::instructions(*function), std::cref(may_poll))) continue;
    const llvm::LoopInfo loops{llvm::DominatorTree(*function)};
    llvm::SmallPtrSet<llvm::Loop*, 8> polling;
    for (const llvm::Instruction& poll : llvm::instructions(*function)) {
      llvm::Loop* loop = may_poll(poll) ? loops.getLoopFor(poll.getParent()) : nullptr;
      if (loop && polling.insert(loop).second) yield_for(poll, *loop->getHeader()->getFirstInsertionPt());
    }
  }
}

void set_only_polls(llvm::Instruction& yield) {
  yield.setMetadata(kOnlyPolls, llvm::MDNode::get(yield.getContext(), {}));
}

bool is_wait(const llvm::Instruction& instruction) {
  const std::optional<Mark> mark = mark_of(&instruction);
  return mark == Mark::kBarrier || mark == Mark::kCollective || mark == Mark::kActiveMask || mark == Mark::kYield ||
         mark == Mark::kPause;
}

Wait describe_wait(const llvm::Instruction& instruction, const Natives& natives) {
  const auto& call = llvm::cast<llvm::CallInst>(instruction);
  const std::optional<Mark> mark = mark_of(&call);
  Wait wait;
  if (mark == Mark::kBarrier) {
    const BarrierCall barrier(call);
    wait.site = {.kind = WaitSite::Kind::kBarrier,
                 .line = barrier.line,
                 .results = barrier.mode == BarrierMode::kCount ? 1U : 0U,
                 .mode = barrier.mode};
    if (!barrier.is_plain()) wait.operands = barrier.operands;
  } else if (mark == Mark::kCollective) {
    const CollectiveCall collective(call);
    wait.site = {.kind = WaitSite::Kind::kCollective,
                 .line = collective.line,
                 .results = collective.results,
                 .constants = collective.constants};
    void* callee = natives.at(collective.callee->getName().str()).address;
    if (is_matrix(collective.kind)) {
      wait.site.matrix = reinterpret_cast<MatrixNative>(callee);
    } else {
      wait.site.callee = reinterpret_cast<Collective>(callee);
    }
    wait.operands = collective.operands;
  } else if (mark == Mark::kActiveMask) {
    wait.site = {.kind = WaitSite::Kind::kActiveMask, .line = static_cast<unsigned>(immediate_of(call)), .results = 1};
  } else if (mark == Mark::kPause) {
    wait.site = {.kind = WaitSite::Kind::kPause};
  } else {
    wait.site = {.line = static_cast<unsigned>(immediate_of(call)), .only_polls = call.hasMetadata(kOnlyPolls)};
  }
  wait.site.operands = wait.operands.size();
  return wait;
}

std::uint32_t bytes_through_rows(const ExecutionPlan& plan) {
  unsigned rows = 0;
  for (const WaitSite& site : plan.sites) rows = std::max(rows, site.operands + site.results);
  return sizeof(Strand) + llvm::alignTo(rows * plan.width * sizeof(std::uint32_t), alignof(Strand));
}

}  // namespace twinwarp::sim::schedule
