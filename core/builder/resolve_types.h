#pragma once

#include <vector>

#include "core/compile/compiler.h"
#include "twinwarp/bundle.h"

namespace twinwarp::internal::builder {

// Asks the compiler for the parameter types that symbols lack: an `extern "C"` symbol has none, and a template's may
// leave `Traits<T>::type` unresolved. A kernel that the compiler cannot name is left unchanged.
void resolve_types(std::vector<KernelInfo>& kernels, const compile::Compiler& compiler, const compile::Unit& unit);

}  // namespace twinwarp::internal::builder
