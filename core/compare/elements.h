// The elements of arrays, as bits and as numbers.
#pragma once

#include <bit>
#include <cmath>
#include <cstring>

#include "twinwarp/parameter.h"

namespace twinwarp::internal::compare {

inline bool is_floating(Type type) { return type.kind == Type::Kind::kFloat || type.kind == Type::Kind::kBfloat; }

inline std::uint64_t bits_at(const std::byte* place, std::size_t bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, place, bytes);
  return bits;
}

inline double half_value(std::uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  const double special = fraction == 0 ? INFINITY : NAN;
  const double size =
      exponent == 31 ? special : std::ldexp(fraction + (exponent != 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  return bits >> 15 != 0 ? -size : size;
}

// `type` is a floating-point type.
inline double value_of(Type type, std::uint64_t bits) {
  if (type.size == sizeof(double)) return std::bit_cast<double>(bits);
  if (type.kind == Type::Kind::kFloat && type.size == 2) return half_value(bits);
  return std::bit_cast<float>(static_cast<std::uint32_t>(bits << (32 - 8 * type.size)));
}

// Small integers, addresses and random bits all read as floats of extreme size.
inline bool is_extreme(double value) {
  constexpr int kMaxExponent = 64;
  return value != 0 && (!std::isfinite(value) || std::abs(std::ilogb(value)) > kMaxExponent);
}

// +0 and -0 are 1 ULP apart, so that only equal bits have a distance of 0.
inline std::optional<std::uint64_t> ulps_between(Type type, std::uint64_t first, std::uint64_t second) {
  if (!is_floating(type) || std::isnan(value_of(type, first)) || std::isnan(value_of(type, second)))
    return std::nullopt;
  const std::uint64_t sign = std::uint64_t{1} << (8 * type.size - 1);
  const auto rank = [&](std::uint64_t bits) { return (bits & sign) != 0 ? sign - 1 - (bits - sign) : sign + bits; };
  return std::max(rank(first), rank(second)) - std::min(rank(first), rank(second));
}

}  // namespace twinwarp::internal::compare
