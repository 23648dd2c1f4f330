#include "backend_sim/schedule/warp/prepare.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "backend_sim/schedule/calls.h"
#include "backend_sim/schedule/canonical_nan.h"
#include "backend_sim/schedule/passes.h"
#include "backend_sim/schedule/pauses.h"
#include "backend_sim/schedule/spins.h"
#include "backend_sim/schedule/vocabulary.h"
#include "backend_sim/schedule/waits.h"
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::schedule::warp {
namespace {

bool calls_lifted_function(const llvm::Instruction& instruction) { return lifted_callee(instruction) != nullptr; }

std::vector<llvm::Instruction*> find_all(llvm::Function& function, bool (*is_wanted)(const llvm::Instruction&)) {
  std::vector<llvm::Instruction*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (is_wanted(instruction)) found.push_back(&instruction);
  }
  return found;
}

void inline_calls(llvm::Function& kernel) {
  for (llvm::Function& function : *kernel.getParent()) {
    if (!function.isDeclaration() && &function != &kernel) simplify(function);
  }
  std::vector<llvm::Instruction*> calls = find_all(kernel, calls_lifted_function);
  for (std::size_t inlined = 0; !calls.empty();) {
    auto* call = llvm::cast<llvm::CallInst>(calls.back());
    calls.pop_back();
    inlined += count_instructions(*call->getCalledFunction());
    llvm::InlineFunctionInfo info;
    if (inlined > tuning::kMaxInlinedInstructions ||
        !llvm::InlineFunction(*call, info, false, nullptr, /*InsertLifetime=*/false).isSuccess()) {
      throw NotVectorizable("its calls are too many to inline");
    }
    for (llvm::CallBase* inner : info.InlinedCallSites) {
      if (calls_lifted_function(*inner)) calls.push_back(inner);
    }
  }
}

void specialize(llvm::Function& kernel, Dim3 block) {
  const std::uint32_t sizes[] = {block.x, block.y, block.z};
  const auto bound = [](llvm::CallInst& call, std::uint64_t limit) {
    call.addRangeRetAttr(llvm::ConstantRange(llvm::APInt(32, 0), llvm::APInt(32, limit)));
  };
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const std::optional<Mark> mark = mark_of(&instruction);
    if (!mark) continue;
    auto& call = llvm::cast<llvm::CallInst>(instruction);
    if (mark == Mark::kThreadIndex) bound(call, block.volume());
    if (mark == Mark::kThreadId) bound(call, sizes[immediate_of(call)]);
    if (mark == Mark::kBlockSize)
      call.replaceAllUsesWith(llvm::ConstantInt::get(call.getType(), sizes[immediate_of(call)]));
  }
}

void check_supported(llvm::Function& kernel) {
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (llvm::isa<llvm::AllocaInst>(instruction)) throw NotVectorizable("it indexes a call's parameter at run time");
    const bool takes_pointer = llvm::any_of(
        instruction.operand_values(), [](const llvm::Value* operand) { return mark_of(operand) == Mark::kResolve; });
    if ((takes_pointer && !instruction.mayReadOrWriteMemory()) || llvm::isa<llvm::InsertValueInst>(instruction) ||
        (llvm::isa<llvm::PHINode, llvm::SelectInst>(instruction) && instruction.getType()->isAggregateType())) {
      throw NotVectorizable(std::string("its '") + instruction.getOpcodeName() + "' has no vector form");
    }
  }
}

}  // namespace

void prepare_for_warps(LiftedKernel& lifted, const WarpTarget& target) {
  llvm::Function& kernel = *lifted.entry;
  if (target.footprint.has_dynamic_stack) throw NotVectorizable("it has recursion or alloca");
  inline_calls(kernel);
  specialize(kernel, target.block);
  simplify(kernel);
  lower_canonical_nans(kernel);
  normalize_control_flow(kernel);
  check_supported(kernel);
  yield_in_polling_loops({&lifted.entry, 1});
  add_pauses({&lifted.entry, 1});
  add_spin_reports({&lifted.entry, 1}, lifted.natives);
  const std::vector<llvm::Instruction*> waits = find_all(kernel, is_wait);
  // In reverse, so that splitting blocks moves no instruction twice.
  for (llvm::Instruction* wait : llvm::reverse(waits)) wait->getParent()->splitBasicBlock(wait->getNextNode());
}

}  // namespace twinwarp::sim::schedule::warp
