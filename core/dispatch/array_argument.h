// Passes an array in the form that its parameter requires.
#pragma once

#include "core/dispatch/overload.h"
#include "twinwarp/array.h"

namespace twinwarp::internal::dispatch {

// Whether the array is contiguous in row-major or column-major order.
bool is_dense(const Elements& elements, signature::Order order);

// A pointer requires row-major order.
inline signature::Order order_of(const Formal& formal) {
  return formal.array ? formal.array->order : signature::Order::kRight;
}

// Writes the pointer, the mdspan or Numba's words to `to`. If the type cannot describe the array, returns the reason,
// worded to follow "argument N".
std::optional<std::string> write_array(const Formal& formal, const Elements& elements, std::byte* to);

}  // namespace twinwarp::internal::dispatch
