// An array in the form that its parameter asks for.
#pragma once

#include "core/dispatch/overload.h"
#include "twinwarp/array.h"

namespace twinwarp::internal {

// With no gaps, in C's order or in Fortran's.
bool is_dense(const Elements& elements, Order order);

// A pointer takes C's order.
inline Order order_of(const Formal& formal) { return formal.array ? formal.array->order : Order::kRight; }

// Writes the pointer, the mdspan or Numba's words to `to`. If the type cannot describe the array, it gives the reason,
// which follows "argument N".
std::optional<std::string> write_array(const Formal& formal, const Elements& elements, std::byte* to);

}  // namespace twinwarp::internal
