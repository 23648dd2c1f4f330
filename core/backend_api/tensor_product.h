// A matrix product that a host task has the device's tensor cores compute.
#pragma once

#include <cstddef>
#include <cstdint>

namespace twinwarp::backend {

// The products of each row of A and each column of B are accumulated from zero, in the order of k.
struct TensorProduct {
  // A kTf32 is a float whose low 13 bits are ignored.
  enum class Input { kF16, kBf16, kTf32, kE4m3, kE5m2, kS8 };
  enum class Sum { kF16, kF32, kS32 };

  struct Factor {
    Input type;
    const std::byte* data;
    std::ptrdiff_t stride, depth_stride;  // In elements: to A's next row or B's next column, and to the next k.
  };

  std::size_t m, n, k;
  Factor a, b;
  Sum sum;
  std::uint32_t* sums;  // Receives m by n words, column-major. A half takes the low bits of its word.
};

}  // namespace twinwarp::backend
