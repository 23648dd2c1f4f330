#pragma once

#include <map>
#include <string>

#include "backend_sim/lift/layout.h"
#include "ptx/syntax/module.h"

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

// What is added to a kernel's own code.
struct Probes {
  bool checks = false;
  bool loops = false;  // So that a kernel that is stopped can say where it was.
};

// Adds a kernel and its call graph to `into`, as the IR that marks.h describes. Throws Error for the first instruction
// that it cannot run, by name and line.
LiftedKernel lift_kernel(const ptx::Module& module, const ModuleLayout& layout, const ptx::Function& kernel,
                         llvm::Module& into, Probes probes = {});

}  // namespace twinwarp::sim
