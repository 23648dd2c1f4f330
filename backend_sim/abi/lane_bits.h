#pragma once

#include <array>

#include "backend_sim/abi/block_context.h"

namespace twinwarp::sim {

// With a table, a loop over the bits of a mask vectorises.
inline constexpr auto kLaneBits = [] {
  std::array<std::uint32_t, kWarpSize> bits{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

// The mask of the lanes whose value passes the test.
template <class T>
std::uint32_t lanes_where(const T* values, const auto& test) {
  std::uint32_t lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) lanes |= kLaneBits[lane] & -std::uint32_t{test(values[lane])};
  return lanes;
}

}  // namespace twinwarp::sim
