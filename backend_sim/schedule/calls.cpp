#include "backend_sim/schedule/calls.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include "backend_sim/schedule/vocabulary.h"

namespace twinwarp::sim::schedule {

std::vector<llvm::Function*> lifted_functions(llvm::Module& module) {
  std::vector<llvm::Function*> functions;
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) functions.push_back(&function);
  }
  return functions;
}

llvm::Function* lifted_callee(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call && !call->getCalledFunction()->isDeclaration() ? call->getCalledFunction() : nullptr;
}

std::size_t count_instructions(const llvm::BasicBlock& block) {
  return llvm::count_if(block, [](const llvm::Instruction& each) { return mark_of(&each) != Mark::kPerStrand; });
}

std::size_t count_instructions(const llvm::Function& function) {
  std::size_t count = 0;
  for (const llvm::BasicBlock& block : function) count += count_instructions(block);
  return count;
}

ThroughCalls::ThroughCalls(const llvm::Module& module, Test test) : test_(test) {
  llvm::SmallVector<const llvm::Function*> pending;
  for (const llvm::Function& function : module) {
    if (!function.use_empty() && llvm::any_of(llvm::instructions(function), test)) pending.push_back(&function);
  }
  while (!pending.empty()) {
    const llvm::Function* function = pending.pop_back_val();
    if (!reaching_.insert(function).second) continue;
    for (const llvm::User* call : function->users()) pending.push_back(llvm::cast<llvm::CallInst>(call)->getFunction());
  }
}

bool ThroughCalls::operator()(const llvm::Instruction& instruction) const {
  const llvm::Function* callee = lifted_callee(instruction);
  return callee ? reaching_.contains(callee) : test_(instruction);
}

}  // namespace twinwarp::sim::schedule
