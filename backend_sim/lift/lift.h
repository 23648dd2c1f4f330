#pragma once

#include <map>
#include <string>

#include "lift/layout.h"
#include "ptx/module.h"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace twinwarp::sim {

// The native functions that some code declares, by name.
using Natives = std::map<std::string, void*>;

struct LiftedKernel {
  llvm::Function* entry;  // `void(ptr)`. Every function that it calls has internal linkage.
  Natives natives;
};

// Adds a kernel and its call graph to `into`, as the IR that marks.h describes. Throws Error for the first instruction
// that it cannot run, by name and line.
LiftedKernel lift_kernel(const ptx::Module& module, const ModuleLayout& layout, const ptx::Function& kernel,
                         llvm::Module& into);

}  // namespace twinwarp::sim
