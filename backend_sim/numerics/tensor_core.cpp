#include "backend_sim/numerics/tensor_core.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace twinwarp::sim::numerics {
namespace {

constexpr int kExponentOfZero = -10000;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + kDouble.bias()) << kDouble.fraction_bits);
}

int exponent_in(Format format, double value) {
  const auto field = static_cast<int>(std::bit_cast<std::uint64_t>(std::abs(value)) >> kDouble.fraction_bits);
  return std::max(field - kDouble.bias(), 1 - format.bias());
}

// The exponent of one unit in the last place.
int quantum_of(Format format, int exponent) { return exponent - static_cast<int>(format.fraction_bits); }

}  // namespace

Number to_number(Format format, std::uint64_t bits) {
  const std::uint64_t magnitude = bits & (format.sign() - 1);
  const double sign = (bits & format.sign()) != 0 ? -1 : 1;
  if (magnitude > format.max_value()) {
    return {magnitude == format.infinity() ? sign * kInfinity : std::numeric_limits<double>::quiet_NaN(), 0};
  }
  const int field = std::max(static_cast<int>(magnitude >> format.fraction_bits), 1);
  const auto significand = static_cast<std::int64_t>(magnitude - (field - 1) * format.min_normal());
  const int exponent = field - format.bias();
  return {sign * static_cast<double>(significand) * power_of_two(quantum_of(format, exponent)),
          magnitude == 0 ? kExponentOfZero : exponent};
}

std::uint64_t to_bits(Format format, double value) {
  if (std::isnan(value)) return format.nan();
  const std::uint64_t sign = std::signbit(value) ? format.sign() : 0;
  if (std::isinf(value)) return sign | format.infinity();
  const int exponent = exponent_in(format, value);
  const auto significand = static_cast<std::int64_t>(std::abs(value) * power_of_two(-quantum_of(format, exponent)));
  return sign | ((exponent + format.bias() - 1) * format.min_normal() + significand);
}

Number as_number_in(Format format, double value) {
  return {value, value == 0 ? kExponentOfZero : exponent_in(format, value)};
}

double round_to(Format format, double value, Rounding rounding) {
  if (!std::isfinite(value)) return value;
  const int quantum = quantum_of(format, exponent_in(format, value));
  const double steps = value * power_of_two(-quantum);
  const double rounded =
      (rounding == Rounding::kTowardZero ? std::trunc(steps) : std::nearbyint(steps)) * power_of_two(quantum);
  return std::abs(rounded) < power_of_two(format.bias() + 1) ? rounded : std::copysign(kInfinity, value);
}

double add_products(const Adder& adder, std::span<const Number> a, std::span<const Number> b, Number c) {
  int max_exponent = std::max(adder.min_exponent, c.exponent);
  double plain = c.value;
  for (std::size_t k = 0; k < a.size(); ++k) {
    max_exponent = std::max(max_exponent, a[k].exponent + b[k].exponent);
    plain += a[k].value * b[k].value;
  }
  // Finite terms cannot overflow a double.
  if (!std::isfinite(plain)) return plain;

  const double scale = power_of_two(adder.kept_bits - max_exponent);
  auto sum = static_cast<std::int64_t>(c.value * scale);
  for (std::size_t k = 0; k < a.size(); ++k) sum += static_cast<std::int64_t>(a[k].value * b[k].value * scale);
  const double exact = static_cast<double>(sum) * power_of_two(max_exponent - adder.kept_bits);
  const double rounded = round_to(adder.result, exact, adder.rounding);
  return rounded == 0 ? 0 : rounded;
}

}  // namespace twinwarp::sim::numerics
