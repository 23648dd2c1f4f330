// Parameters that are arrays with a shape.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "twinwarp/parameter.h"

namespace twinwarp::internal {

// For CUDA C++ that takes arrays as Numba's kernels do.
constexpr std::string_view kNumbaHeaderName = "twinwarp/numba_array.cuh";
constexpr std::string_view kNumbaHeader = R"(#ifndef TWINWARP_NUMBA_ARRAY
#define TWINWARP_NUMBA_ARRAY
namespace twinwarp {
template <class T, int Rank>
struct NumbaArray {
  void* meminfo;
  void* parent;
  long size;
  long item_size;
  T* data;
  long shape[Rank];
  long strides[Rank];
};
}
#endif
)";

enum class Order { kRight, kLeft, kStrided };

struct ArrayType {
  // From the demangler's spelling of a `cuda::std::mdspan` with the default accessor, or of a `twinwarp::NumbaArray`;
  // or from Numba's notation.
  static std::optional<ArrayType> parse(std::string_view spelling);
  static ArrayType numba(std::string element, std::size_t rank);

  // Of the object that a kernel gets.
  std::size_t bytes() const;
  std::string in_numba_notation() const;  // "float[:, ::1]"

  ArrayLayout layout = ArrayLayout::kMdspan;
  std::string element;  // "float const"
  Order order = Order::kStrided;
  Type index = type_of<std::int64_t>();
  std::vector<std::optional<unsigned>> extents;  // One for each axis, set if the type fixes it.
};

}  // namespace twinwarp::internal
