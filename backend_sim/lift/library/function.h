#pragma once

#include <string_view>
#include <vector>
#include "backend_sim/lift/vocabulary.h"

namespace twinwarp::sim::lift::library {

// A function that a module declares and the device runtime defines.
struct LibraryFunction {
  std::string_view name;
  std::vector<Scalar> results, parameters;
  Value (*emit)(Builder& builder, const Values& arguments);
};

}  // namespace twinwarp::sim::lift::library
