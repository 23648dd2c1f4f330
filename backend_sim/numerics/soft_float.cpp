#include "backend_sim/numerics/soft_float.h"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <optional>
#include <utility>

namespace twinwarp::sim::numerics {
namespace {

__extension__ using Wide = unsigned __int128;

// significand * 2^exponent. If it is inexact, the lowest bit is a sticky bit, well below the rounding position.
struct Real {
  bool negative;
  Wide significand;
  int exponent;
};

Bits magnitude(Format format, Bits a) { return a & ~format.sign(); }
bool is_negative(Format format, Bits a) { return (a & format.sign()) != 0; }
bool is_zero(Format format, Bits a) { return magnitude(format, a) == 0; }
bool is_infinite(Format format, Bits a) { return magnitude(format, a) == format.infinity(); }
bool is_nan(Format format, Bits a) { return magnitude(format, a) > format.infinity(); }
Bits quiet_bit(Format format) { return format.min_normal() / 2; }

Bits invalid(Format format) {
  return format == kDouble ? format.sign() | format.infinity() | quiet_bit(format) : format.nan();
}

std::optional<Bits> nan_among(Format format, std::initializer_list<Bits> operands) {
  for (const Bits operand : operands) {
    if (is_nan(format, operand)) return format == kDouble ? operand | quiet_bit(format) : format.nan();
  }
  return std::nullopt;
}

int width_of(Wide n) {
  const auto high = static_cast<Bits>(n >> 64);
  return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<Bits>(n));
}

Wide shift_right_sticky(Wide n, int count) {
  if (count >= 128) return n != 0;
  return n >> count | ((n & ((Wide{1} << count) - 1)) != 0);
}

Real with_exponent(Real x, int exponent) {
  const int shift = x.exponent - exponent;
  return {x.negative, shift >= 0 ? x.significand << shift : shift_right_sticky(x.significand, -shift), exponent};
}

Real with_width(Real x, int width) { return with_exponent(x, x.exponent + width_of(x.significand) - width); }

int min_exponent(Format format) { return 1 - format.bias() - static_cast<int>(format.fraction_bits); }

Real decode(Format format, Bits a) {
  const int above_least = std::max(static_cast<int>(magnitude(format, a) >> format.fraction_bits), 1) - 1;
  return {is_negative(format, a), magnitude(format, a) - above_least * format.min_normal(),
          min_exponent(format) + above_least};
}

Bits encode(Format format, Real x, Rounding rounding) {
  const Bits sign = x.negative ? format.sign() : 0;
  if (x.significand == 0) return sign;
  const int precision = static_cast<int>(format.fraction_bits) + 1;
  const int exponent = std::max(x.exponent + width_of(x.significand) - precision, min_exponent(format));
  const Wide quarters = with_exponent(x, exponent - 2).significand;

  const bool outward = rounding == (x.negative ? Rounding::kDown : Rounding::kUp);
  Wide increment = outward ? 3 : 0;
  if (rounding == Rounding::kNearestEven) increment = 1 + (quarters >> 2 & 1);
  if (rounding == Rounding::kNearestAway) increment = 2;

  const Wide bits =
      static_cast<Wide>(exponent - min_exponent(format)) * format.min_normal() + (quarters + increment) / 4;
  return sign | static_cast<Bits>(std::min<Wide>(bits, increment != 0 ? format.infinity() : format.max_value()));
}

Real product(Real a, Real b) {
  return {a.negative != b.negative, a.significand * b.significand, a.exponent + b.exponent};
}

Real sum(Real a, Real b, Rounding rounding) {
  constexpr int kWidth = 126;
  if (a.significand == 0) a.exponent = b.exponent;
  if (a.significand != 0 && b.significand == 0) return a;
  if (a.significand != 0) {
    a = with_width(a, kWidth);
    b = with_width(b, kWidth);
  }
  if (std::pair(a.exponent, a.significand) < std::pair(b.exponent, b.significand)) std::swap(a, b);
  b = with_exponent(b, a.exponent);
  if (a.negative == b.negative) return {a.negative, a.significand + b.significand, a.exponent};
  if (a.significand == b.significand) return {rounding == Rounding::kDown, 0, 0};
  return {a.negative, a.significand - b.significand, a.exponent};
}

// A key that increases with the value.
std::int64_t rank(Format format, Bits a) {
  const auto size = static_cast<std::int64_t>(magnitude(format, a));
  return is_negative(format, a) ? ~size : size;
}

Bits choose_number(Format format, Bits preferred, Bits other) {
  if (!is_nan(format, preferred)) return preferred;
  return nan_among(format, {other}).value_or(other);
}

}  // namespace

Bits add(Format format, Bits a, Bits b, Rounding rounding) {
  return multiply_add(format, a, format.one(), b, rounding);
}

Bits multiply(Format format, Bits a, Bits b, Rounding rounding) {
  // Adding a zero of the product's own sign changes nothing.
  return multiply_add(format, a, b, (a ^ b) & format.sign(), rounding);
}

Bits multiply_add(Format format, Bits a, Bits b, Bits c, Rounding rounding) {
  if (const auto nan = nan_among(format, {a, b, c})) return *nan;
  if (is_infinite(format, a) || is_infinite(format, b)) {
    const Bits infinite = ((a ^ b) & format.sign()) | format.infinity();
    return is_zero(format, a) || is_zero(format, b) || c == (infinite ^ format.sign()) ? invalid(format) : infinite;
  }
  if (is_infinite(format, c)) return c;
  return encode(format, sum(product(decode(format, a), decode(format, b)), decode(format, c), rounding), rounding);
}

Bits divide(Format format, Bits a, Bits b, Rounding rounding) {
  if (const auto nan = nan_among(format, {a, b})) return *nan;
  const Bits sign = (a ^ b) & format.sign();
  const bool vanishes = is_zero(format, a) || is_infinite(format, b);
  if (is_infinite(format, a) || is_zero(format, b)) return vanishes ? invalid(format) : sign | format.infinity();
  if (vanishes) return sign;

  const Real x = with_width(decode(format, a), 126);
  const Real y = decode(format, b);
  const Wide quotient = x.significand / y.significand;
  const bool inexact = quotient * y.significand != x.significand;
  return encode(format, {sign != 0, quotient | inexact, x.exponent - y.exponent}, rounding);
}

Bits square_root(Format format, Bits a, Rounding rounding) {
  if (const auto nan = nan_among(format, {a})) return *nan;
  if (is_zero(format, a) || a == format.infinity()) return a;
  if (is_negative(format, a)) return invalid(format);

  Real x = with_width(decode(format, a), 124);
  x = with_exponent(x, x.exponent & ~1);
  Wide root = 0;
  for (Wide bit = Wide{1} << 62; bit != 0; bit >>= 1) {
    if ((root | bit) * (root | bit) <= x.significand) root |= bit;
  }
  return encode(format, {false, root | (root * root != x.significand), x.exponent / 2}, rounding);
}

Bits minimum(Format format, Bits a, Bits b) {
  return rank(format, a) < rank(format, b) ? choose_number(format, a, b) : choose_number(format, b, a);
}

Bits maximum(Format format, Bits a, Bits b) {
  return rank(format, a) > rank(format, b) ? choose_number(format, a, b) : choose_number(format, b, a);
}

}  // namespace twinwarp::sim::numerics
