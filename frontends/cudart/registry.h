// What nvcc's generated code has registered. Each call loads the fatbin into the current context on first use.
#pragma once

#include <cstddef>

#include "frontends/cudart/entry.h"

namespace twinwarp::cudart {

// By the address of its stub in the host's code. Each also takes what it gives, as NVIDIA's runtime does.
CUkernel kernel_of(const void* stub);
CUfunction function_of(const void* stub);

// The reverse. A function that the program loaded itself stands for itself.
const void* stub_of(CUfunction function);

struct Variable {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
};

// By the address of its shadow in the host's data.
Variable variable_of(const void* symbol);

}  // namespace twinwarp::cudart
