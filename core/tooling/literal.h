// A literal is a number with no width of its own, such as Python's. It is passed as a bool, a 64-bit integer, a double
// or a std::complex<double>. A Dispatcher converts it to any parameter of the same or a wider kind that can represent
// it. `is_const` on an argument that is not a pointer marks it as a literal.
#pragma once

#include "twinwarp/parameter.h"

namespace twinwarp::internal::tooling {

// For an argument that is no pointer, `is_const` is the mark.
inline bool is_literal(const Argument& argument) {
  return argument.is_const && argument.type.kind != Type::Kind::kPointer;
}

}  // namespace twinwarp::internal::tooling
