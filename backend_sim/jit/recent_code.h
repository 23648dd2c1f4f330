// The code that this process has used lately. A kernel that is loaded again, or on another device, shares it.
#pragma once

#include "backend_sim/jit/compiler.h"

namespace twinwarp::sim::jit {

SharedExecutable find_recent(const std::string& key);
// Returns the code.
SharedExecutable keep_recent(const std::string& key, SharedExecutable code);

}  // namespace twinwarp::sim::jit
