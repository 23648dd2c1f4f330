// The types that instructions name in their modifiers.
#pragma once

#include <string_view>

#include "backend_sim/lift/vocabulary.h"
#include "backend_sim/numerics/format.h"

namespace twinwarp::sim::lift {

struct Type {
  std::string_view name;
  Scalar element;                // Floats narrower than f32 are held as their bits.
  numerics::Format format = {};  // Only for floats.
  unsigned count = 1;            // 2 if packed.

  constexpr bool is_float() const { return format.exponent_bits != 0; }
  constexpr Scalar scalar() const { return count == 1 ? element : unsigned_of(element.bits * count); }
};

const Type* find_type(std::string_view name);

}  // namespace twinwarp::sim::lift
