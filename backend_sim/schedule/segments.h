// LLVM's code generator takes time by a function's blocks times the values that live through them. So a long function
// is cut into segments, each a function of its own, and compile time stays linear.
#pragma once

namespace llvm {
class Module;
}

namespace twinwarp::sim::schedule {

// This is the last step before code generation. No function may recurse.
void cut_long_functions(llvm::Module& module);

}  // namespace twinwarp::sim::schedule
