#include "backend_sim/lift/instructions/rounding.h"
#include "backend_sim/x86/half_conversions.h"

#include <cmath>

namespace twinwarp::sim::lift::instructions {
namespace {

using numerics::kDouble;
using numerics::kSingle;

Format format_of(Value x) { return x.type() == kF32 ? kSingle : kDouble; }
Value sign_of(Value x) { return x.as_signed() < 0; }

Value zero_if_below(Value x, Value measure, const Term& bound) {
  return select(abs(measure) < bound, copysign(x.like(0), x), x);
}

// Whether an inexact result moves away from zero in a directed mode.
Value rounds_outward(Value negative, Rounding rounding) {
  if (rounding == Rounding::kTowardZero) return negative.like(0);
  return rounding == Rounding::kDown ? negative : !negative;
}

Value shift_rounded(Value x, Value count, Value negative, Rounding rounding) {
  const Value lost = (x.like(1) << count) - 1;
  if (rounding == Rounding::kNearestEven) return (x + (lost >> 1) + ((x >> count) & 1)) >> count;
  if (rounding == Rounding::kNearestAway) return (x + (lost >> 1) + 1) >> count;
  return (x + select(rounds_outward(negative, rounding), lost, 0)) >> count;
}

}  // namespace

Rounding rounding_of(const Operands& in) {
  struct Named {
    std::string_view name;
    Rounding rounding;
  };
  static constexpr Named kModes[] = {
      {"rz", Rounding::kTowardZero},   {"rzi", Rounding::kTowardZero}, {"rm", Rounding::kDown},
      {"rmi", Rounding::kDown},        {"rp", Rounding::kUp},          {"rpi", Rounding::kUp},
      {"rna", Rounding::kNearestAway},
  };
  const Named* mode = in.find(kModes);
  return mode ? mode->rounding : Rounding::kNearestEven;
}

Value flush(Value x) { return zero_if_below(x, x, x.builder().constant(x.type(), format_of(x).min_normal())); }

Value flush(Value x, Format format) {
  if (x.type().is_float()) return flush(x);
  return select((x & format.infinity()) == 0, x & format.sign(), x);
}

Value widen(Value x, Format format) {
  if (x.type().is_float()) return x;
  if (format == numerics::kHalf && cpu::has_half_conversions()) return from_half(x.to(kU16));
  const unsigned gap = kSingle.fraction_bits - format.fraction_bits;
  const Value bits = x.to(kU32);
  if (format.exponent_bits == kSingle.exponent_bits) return (bits << gap).as(kF32);

  // A subnormal is made from a normal number, since the host is slow on its own subnormals.
  const Value size = bits & (format.sign() - 1);
  const std::uint64_t rebias = (kSingle.bias() - format.bias()) * kSingle.min_normal();
  const Value normal = (size << gap) + rebias;
  const Value min_normal = x.builder().constant(kF32, rebias + kSingle.min_normal());
  const Value subnormal = (normal + kSingle.min_normal()).as(kF32) - min_normal;
  const Value finite = select(size < format.min_normal(), subnormal.bits(), normal);
  const Value magnitude = select(size > format.max_value(), normal | kSingle.infinity(), finite);
  return (magnitude | (bits & format.sign()) << (32 - format.bits())).as(kF32);
}

Value narrow(Value x, Format format, Rounding rounding, bool finite) {
  if (x.type() == kF32 && rounding == Rounding::kNearestEven && !finite) {
    // The canonical NaN of an f32 becomes that of a half.
    if (format == numerics::kHalf && cpu::has_half_conversions()) return to_half(x.builder().canonical_nan(x));
    const Value bits = x.bits();
    if (format == numerics::kBfloat)
      return select(is_nan(x), format.nan(), (bits + 0x7fff + (bits >> 16 & 1)) >> 16).to(kU16);
  }
  const Format from = format_of(x);
  const Value negative = sign_of(x);
  const Value size = x.bits() & (from.sign() - 1);

  // Below the new format's minimum normal, the exponent stays at its minimum and more bits are lost.
  Value aligned = size;
  Value count = size.like(from.fraction_bits - format.fraction_bits);
  if (const int rebias = from.bias() - format.bias(); rebias != 0) {
    const Value exponent = min(max(size >> from.fraction_bits, 1), rebias + 1);
    aligned = size - ((exponent - 1) << from.fraction_bits);
    count = min(count + (rebias + 1) - exponent, from.fraction_bits + 2);
  }
  const Value rounded = shift_rounded(aligned, count, negative, rounding);

  const bool is_nearest = rounding == Rounding::kNearestEven || rounding == Rounding::kNearestAway;
  Value limit = size.like(finite ? format.max_value() : format.infinity());
  if (!finite && !is_nearest) {
    limit = select(rounds_outward(negative, rounding) | (size == from.infinity()), limit, format.max_value());
  }
  const Value sign = (x.bits() >> (from.bits() - format.bits())) & format.sign();
  return select(is_nan(x), format.nan(), min(rounded, limit) | sign)
      .to(unsigned_of(format.bits() > 16 ? 32 : format.bits()));
}

ExactSum exact_sum(Value a, Value b) {
  const Value sum = a + b;
  const Value b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

Value from_nearest(Value near, Value shortfall, Rounding rounding) {
  const Value negative = sign_of(near);
  if (rounding == Rounding::kTowardZero) {
    return (near.bits() - (select(negative, -shortfall, shortfall) < 0)).as(kF32);
  }
  const Value upward = select(negative, near.bits().like(-1), 1);
  const Value moved = rounding == Rounding::kUp ? near.bits() + upward : near.bits() - upward;
  return select(rounding == Rounding::kUp ? shortfall > 0 : shortfall < 0, moved.as(kF32), near);
}

Value to_single(ExactSum exact, Rounding rounding) {
  const Value near = exact.rounded.to(kF32);
  if (rounding == Rounding::kNearestEven && !exact.error.exists()) return near;
  if (rounding == Rounding::kNearestEven) return round_to_odd(exact).to(kF32);

  // The nearest float is the result or its neighbour. The shortfall is NaN where the value is not finite.
  Value shortfall = exact.rounded - near;
  if (exact.error.exists()) shortfall = shortfall + exact.error;
  return from_nearest(near, shortfall, rounding);
}

Value round_to_odd(ExactSum exact) {
  const Value overshot = sign_of(exact.rounded) ^ sign_of(exact.error);
  const Value odd = (exact.rounded.bits() - overshot) | 1;
  return select(compare(kLess | kGreater, exact.error, 0), odd.as(exact.rounded.type()), exact.rounded);
}

Value float_input(const Operands& in, Value x) {
  return widen(in.has("ftz") ? flush(x, in.type.format) : x, in.type.format);
}

Value clamp_result(const Operands& in, Value x) {
  if (in.has("sat")) return saturate_to_unit(x);
  return in.has("relu") ? select(x <= 0, 0, x) : x;
}

Value flush_rounded(Value x, Value doubled) { return zero_if_below(x, doubled, 0x1p-125); }

Value float_result(const Operands& in, Value x, Value doubled) {
  const Format format = in.type.format;
  const bool is_half = !in.type.element.is_float();
  if (in.has("ftz") && is_half) {
    // From the tie just below the minimum normal upward, a value rounds up to that normal.
    x = zero_if_below(x, x, std::ldexp(1 - 0.25 / static_cast<double>(format.min_normal()), 1 - format.bias()));
  } else if (in.has("ftz")) {
    x = doubled.exists() ? flush_rounded(x, doubled) : flush(x);
  }
  x = clamp_result(in, x);
  if (is_half) return narrow(x, format, Rounding::kNearestEven);
  return format == kSingle && !in.has("sat") ? in.builder.canonical_nan(x) : x;
}

}  // namespace twinwarp::sim::lift::instructions
