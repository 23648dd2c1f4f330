// How Numba passes an array to a kernel: a NumbaArrayHeader, then the shape, then the strides in bytes.
#pragma once

#include <cstdint>
#include <string_view>

#include "twinwarp/types.h"

namespace twinwarp::internal::signature {

struct NumbaArrayHeader {
  Address meminfo = 0, parent = 0;  // Null on a device.
  std::uint64_t size = 0, item_size = 0;
  Address data = 0;
};

// Each 64-bit word is a kernel parameter of its own.
constexpr std::size_t numba_array_words(std::size_t rank) {
  return sizeof(NumbaArrayHeader) / sizeof(Address) + 2 * rank;
}

// The same layout, as a header for CUDA C++ kernels.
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

}  // namespace twinwarp::internal::signature
