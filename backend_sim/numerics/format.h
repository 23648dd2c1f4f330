// Binary floating-point formats and rounding modes.
#pragma once

#include <cstdint>

namespace twinwarp::sim::numerics {

enum class Rounding : std::uint32_t { kNearestEven, kTowardZero, kDown, kUp, kNearestAway };

struct Format {
  unsigned exponent_bits = 0;
  unsigned fraction_bits = 0;
  bool has_infinity = true;  // If false, the only NaN is the pattern of all ones.

  constexpr unsigned bits() const { return 1 + exponent_bits + fraction_bits; }
  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr std::uint64_t sign() const { return std::uint64_t{1} << (bits() - 1); }
  constexpr std::uint64_t min_normal() const { return std::uint64_t{1} << fraction_bits; }
  constexpr std::uint64_t one() const { return bias() * min_normal(); }
  constexpr std::uint64_t infinity() const { return sign() - min_normal(); }
  constexpr std::uint64_t nan() const { return sign() - 1; }  // A GPU's canonical NaN, except in f64.
  constexpr std::uint64_t max_value() const { return (has_infinity ? infinity() : nan()) - 1; }

  friend constexpr bool operator==(Format, Format) = default;
};

constexpr Format kDouble = {11, 52}, kSingle = {8, 23}, kTensorFloat = {8, 10}, kHalf = {5, 10}, kBfloat = {8, 7};
constexpr Format kE5m2 = {5, 2}, kE4m3 = {4, 3, false};

}  // namespace twinwarp::sim::numerics
