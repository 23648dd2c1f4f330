#pragma once

#include "backend_sim/lift/library/function.h"

namespace twinwarp::sim::lift::library {

// Finds a device runtime function for dynamic parallelism, by any name that nvcc or libNVVM uses for it. Null if there
// is none.
const LibraryFunction* find_nested_function(std::string_view name);

}  // namespace twinwarp::sim::lift::library
