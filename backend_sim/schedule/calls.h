// Analyses of lifted functions, and of the calls between them that the thread schedule does not inline.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>

#include <vector>

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
class Module;
}  // namespace llvm

namespace twinwarp::sim::schedule {

std::vector<llvm::Function*> lifted_functions(llvm::Module& module);

// Null unless the instruction calls a lifted function.
llvm::Function* lifted_callee(const llvm::Instruction& instruction);

// Sizes for heuristics. They leave out Mark::kPerStrand, so that observing a kernel does not change how it is
// scheduled.
std::size_t count_instructions(const llvm::BasicBlock& block);
std::size_t count_instructions(const llvm::Function& function);

// A predicate on instructions that also holds for any call that may reach such an instruction.
class ThroughCalls {
 public:
  using Test = bool (*)(const llvm::Instruction&);

  ThroughCalls(const llvm::Module& module, Test test);

  bool operator()(const llvm::Instruction& instruction) const;

 private:
  Test test_;
  llvm::SmallPtrSet<const llvm::Function*, 8> reaching_;
};

}  // namespace twinwarp::sim::schedule
