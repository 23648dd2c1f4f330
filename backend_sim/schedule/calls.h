// Looking through the calls that the thread schedule does not inline.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>

namespace llvm {
class Function;
class Instruction;
class Module;
}  // namespace llvm

namespace twinwarp::sim {

// Null unless it calls a lifted function.
llvm::Function* lifted_callee(const llvm::Instruction& instruction);

// A test of instructions that also holds for each call that may reach one of them.
class ThroughCalls {
 public:
  using Test = bool (*)(const llvm::Instruction&);

  ThroughCalls(const llvm::Module& module, Test test);

  bool operator()(const llvm::Instruction& instruction) const;

 private:
  Test test_;
  llvm::SmallPtrSet<const llvm::Function*, 8> reaching_;
};

}  // namespace twinwarp::sim
