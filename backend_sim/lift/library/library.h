// The functions that a module declares and the device runtime defines.
#pragma once

#include <span>
#include <string_view>
#include <vector>
#include "backend_sim/lift/library/function.h"

namespace twinwarp::sim::lift::library {

std::span<const LibraryFunction> library_functions();

}  // namespace twinwarp::sim::lift::library
