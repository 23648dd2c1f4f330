#include "lift/instructions/special_functions.h"

#include <array>
#include <limits>
#include <numbers>
#include <span>

#include "numerics/format.h"

namespace twinwarp::sim::sfu {
namespace {

using numerics::kSingle;
using std::numbers::ln2;
using std::numbers::log2e;

constexpr double kTurn = 2 * std::numbers::pi;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Every `step`th coefficient of the series of exp(scale * x), from the power `first`, with each times `sign` again.
template <std::size_t N>
constexpr std::array<double, N> taylor(double scale, int first, int step, double sign) {
  std::array<double, N> coefficients{};
  double term = 1;
  int power = 0;
  for (std::size_t i = 0; i < N; ++i, term *= sign) {
    while (power < first + static_cast<int>(i) * step) term *= scale / ++power;
    coefficients[i] = term;
  }
  return coefficients;
}

// The constant term is first.
Value polynomial(Value x, std::span<const double> coefficients) {
  Value sum = x.like(coefficients.back());
  for (std::size_t i = coefficients.size() - 1; i-- > 0;) sum = fma(sum, x, coefficients[i]);
  return sum;
}

// From -1/2 to 1/2.
Value fraction_of_turn(Value x) {
  const Value turns = x * (1 / kTurn);
  return turns - round_even(turns);
}

// The sine of up to a quarter turn.
Value quarter_wave(Value turns) {
  constexpr auto kSine = taylor<5>(kTurn, 1, 2, -1);
  constexpr auto kCosine = taylor<5>(kTurn, 0, 2, -1);
  const Value rest = turns - 0.25;
  return select(turns > 0.125, polynomial(rest * rest, kCosine), turns * polynomial(turns * turns, kSine));
}

}  // namespace

Value reciprocal(Value x) { return x.like(1) / x; }
Value root(Value x) { return sqrt(x); }
Value reciprocal_root(Value x) { return x.like(1) / sqrt(x); }

Value exp2(Value x) {
  constexpr auto kSeries = taylor<8>(ln2, 0, 1, 1);
  // Adding this leaves the nearest whole number in the low bits.
  constexpr double kShifter = 0x1.8p23;
  const Value shifted = x + kShifter;
  const Value near_one = polynomial(x - (shifted - kShifter), kSeries);
  const Value scaled = (near_one.bits() + (shifted.bits() << kSingle.fraction_bits)).as(kF32);
  return select(x < 128, select(x < -126, 0, scaled), x + kInfinity);
}

Value log2(Value x) {
  constexpr std::array kSeries = {2 * log2e, 2 * log2e / 3, 2 * log2e / 5, 2 * log2e / 7, 2 * log2e / 9};
  const Value exponent = (x.as_signed() - x.like(std::numbers::sqrt2 / 2).as_signed()) >> kSingle.fraction_bits;
  const Value near_one = (x.as_signed() - (exponent << kSingle.fraction_bits)).as(kF32);
  const Value ratio = (near_one - 1) / (near_one + 1);
  const Value finite = fma(ratio, polynomial(ratio * ratio, kSeries), exponent);
  const Value special = select(x == 0, -kInfinity, select(x > 0, x, std::numeric_limits<double>::quiet_NaN()));
  return select((x > 0) & (x < kInfinity), finite, special);
}

Value sin(Value x) {
  const Value turns = fraction_of_turn(abs(x));
  const Value size = abs(turns);
  return copysign(quarter_wave(select(size > 0.25, x.like(0.5) - size, size)), turns) * copysign(x.like(1), x);
}

Value cos(Value x) {
  const Value turns = x.like(0.25) - abs(fraction_of_turn(x));
  return copysign(quarter_wave(abs(turns)), turns);
}

Value tanh(Value x) {
  // Near zero, where the exponential would cancel, a continued fraction's convergent.
  constexpr std::array kAbove = {1.0, 105.0 / 945, 1.0 / 945}, kBelow = {1.0, 420.0 / 945, 15.0 / 945};
  const Value size = abs(x), square = x * x;
  const Value is_small = size < 0.5;
  const Value power = exp2(select(size > 16, 16, size) * (2 * log2e));
  const Value above = select(is_small, size * polynomial(square, kAbove), power - 1);
  return copysign(above / select(is_small, polynomial(square, kBelow), power + 1), x);
}

}  // namespace twinwarp::sim::sfu
