// The arithmetic of Hopper's tensor cores. Every element of every type is exactly a double.
#pragma once

#include <cstdint>
#include <span>

#include "backend_sim/numerics/format.h"

namespace twinwarp::sim::numerics {

struct Number {
  double value;
  int exponent;  // That of its format's field, so a subnormal has the least normal one. Far below all others for zero.
};

Number to_number(Format format, std::uint64_t bits);
// `value` is one that the format holds. Any NaN becomes Format::nan().
std::uint64_t to_bits(Format format, double value);

// What a format would make of a value: the exponent that it has there, and its rounding to nearest or toward zero.
// Overflow gives infinity in both.
Number held_in(Format format, double value);
double round_to(Format format, double value, Rounding rounding);

struct Adder {
  int kept_bits;  // Below the greatest exponent. Each term is cut toward zero there.
  int least_exponent;
  Format result;
  Rounding rounding;
};

// One step: the sum of `c` and of the products of `a` and `b`, rounded once.
double add_products(const Adder& adder, std::span<const Number> a, std::span<const Number> b, Number c);

}  // namespace twinwarp::sim::numerics
