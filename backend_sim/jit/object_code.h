// LLVM's code generator and ORC.
#pragma once

#include <memory>

#include "lift/lift.h"

namespace llvm {
class TargetMachine;
}

namespace twinwarp::sim {

class CodeGenerator {
 public:
  // Gives the module the host's target, which it needs before it gets any code.
  explicit CodeGenerator(llvm::Module& module);
  ~CodeGenerator();

  // Compiles the module and links it into this process. The code is unloaded when the last owner of `entry` goes.
  std::shared_ptr<void> load(const char* entry, const Natives& natives);

 private:
  llvm::Module& module_;
  std::unique_ptr<llvm::TargetMachine> machine_;
};

}  // namespace twinwarp::sim
