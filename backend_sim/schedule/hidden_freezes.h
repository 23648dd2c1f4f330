// To simplify a `freeze`, LLVM searches all the branches that dominate it, which takes quadratic time in a long
// function.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Function.h>

namespace twinwarp::sim::schedule {

// Until `restore`, the function's freezes are pure calls, which passes may still merge, move and drop.
class HiddenFreezes {
 public:
  explicit HiddenFreezes(llvm::Function& function);
  void restore();

 private:
  llvm::MapVector<llvm::Type*, llvm::Function*> stand_ins_;
};

}  // namespace twinwarp::sim::schedule
