// Hashes for the code cache's keys.
#pragma once

#include <string>
#include <string_view>

#include "backend_sim/jit/kernel_source.h"

namespace twinwarp::sim::jit {

std::string digest_of(std::string_view text);

// Covers the kernel and what it reaches, and not their place in the module. So it stays the same when another kernel
// changes. `module_digest` is that of the module's text.
std::string digest_of(const KernelSource& source, std::string_view module_digest);

}  // namespace twinwarp::sim::jit
