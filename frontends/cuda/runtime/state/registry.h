// What nvcc's generated code has registered. Each call loads the fatbin into the current context on first use.
#pragma once

#include <cstddef>

#include "frontends/cuda/runtime/state/entry.h"

namespace twinwarp::cudart {

// Each looks up a host stub's address. As in NVIDIA's runtime, each also accepts the handle that it returns.
CUkernel kernel_of(const void* stub);
CUfunction function_of(const void* stub);

// The inverse of function_of. A function that the program loaded itself is returned unchanged.
const void* stub_of(CUfunction function);

struct Variable {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
};

// Looks up the address of the variable's host-side symbol.
Variable variable_of(const void* symbol);

}  // namespace twinwarp::cudart
