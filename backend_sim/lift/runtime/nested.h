#pragma once

#include "backend_sim/lift/runtime/library.h"

namespace twinwarp::sim {

// A function of dynamic parallelism, under any of the names that nvcc and libNVVM give it; or null.
const LibraryFunction* find_nested_function(std::string_view name);

}  // namespace twinwarp::sim
