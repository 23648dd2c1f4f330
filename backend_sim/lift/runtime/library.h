// The functions that a module declares and the device runtime defines.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "backend_sim/lift/ir/builder.h"

namespace twinwarp::sim {

struct LibraryFunction {
  std::string_view name;
  std::vector<Scalar> results, parameters;
  Value (*emit)(Builder& builder, const Values& arguments);
};

std::span<const LibraryFunction> library_functions();

}  // namespace twinwarp::sim
