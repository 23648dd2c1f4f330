// Parameters that are arrays with a shape.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "twinwarp/parameter.h"

namespace twinwarp::internal::signature {

enum class Order { kRight, kLeft, kStrided };

struct ArrayType {
  // Parses a stored spelling: that of a `cuda::std::mdspan` with the default accessor, of a `twinwarp::NumbaArray`, or
  // Numba's notation.
  static std::optional<ArrayType> parse(std::string_view spelling);
  static ArrayType numba(std::string element, std::size_t rank);

  // The size of the kernel's parameter.
  std::size_t bytes() const;
  std::string in_numba_notation() const;  // "float[:, ::1]"

  ArrayLayout layout = ArrayLayout::kMdspan;
  std::string element;  // "float const"
  Order order = Order::kStrided;
  Type index = type_of<std::int64_t>();
  std::vector<std::optional<unsigned>> extents;  // One for each axis, set if the extent is static.
};

}  // namespace twinwarp::internal::signature
