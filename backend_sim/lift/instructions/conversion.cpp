// Conversions. T is the type converted to, and U the type converted from.
#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/instructions/rounding.h"

namespace twinwarp::sim::lift::instructions::conversion {
namespace {

using numerics::kDouble;
using numerics::kSingle;

Value saturate(Value a, Scalar to) {
  const Scalar from = a.type();
  if (static_cast<std::int64_t>(from.min_value()) < static_cast<std::int64_t>(to.min_value()))
    a = max(a, to.min_value());
  return from.max_value() > to.max_value() ? min(a, to.max_value()) : a;
}

// `.ftz` applies only to f32, and the hardware ignores it when converting to f16.
Value float_source(const Operands& in, Value a) {
  const Value wide = widen(a, in.second_type.format);
  return in.has("ftz") && in.second_type.format == kSingle && in.type.format != numerics::kHalf ? flush(wide) : wide;
}

Value round_to_integral(const Operands& in, Value x) {
  // In the order of Rounding.
  constexpr Value (*kRound[])(Value) = {round_even, trunc, floor, ceil};
  return kRound[static_cast<std::size_t>(rounding_of(in))](x);
}

// Converts an f32 or f64 to an element of T.
Value float_target(const Operands& in, Value x) {
  const Format format = in.type.format;
  x = clamp_result(in, x);
  if (format == kDouble) return x.to(kF64);
  if (format != kSingle) return narrow(x, format, rounding_of(in), in.has("satfinite"));
  if (x.type() == kF32) return x;
  const Value single = to_single({x}, rounding_of(in));
  return in.has("ftz") ? flush_rounded(single, to_single({x + x}, rounding_of(in))) : single;
}

Results lift_integer_from_integer(const Operands& in) {
  return (in.has("sat") ? saturate(in.a, in.type.element) : in.a).to(in.type.element);
}

Results lift_integer_from_float(const Operands& in) {
  const Scalar to = in.type.element;
  const Value source = float_source(in, in.a);
  const Value x = rounding_of(in) == Rounding::kTowardZero ? source : round_to_integral(in, source);
  const double lowest = static_cast<double>(static_cast<std::int64_t>(to.min_value()));
  const Value too_large = x >= lowest + 2 * static_cast<double>(to.top_bit());
  // An input that is too small, or a NaN, becomes the minimum.
  const Value converted = select(too_large, to.max_value(), select((x > lowest) & !too_large, x, lowest).to(to));
  const std::uint64_t of_nan = x.type() == kF64 || to.bits == 64 ? to.top_bit() : 0;
  return select(is_nan(x), of_nan, converted);
}

// The integer as one f64 if that is exact, and otherwise as the sum of its two halves.
ExactSum exact_value(Value a) {
  if (a.width() < 64) return {a.to(kF64)};
  return exact_sum((a >> 32).to(a.type().with_bits(32)).to(kF64) * 0x1p32, a.to(kU32).to(kF64));
}

Value directed_double(ExactSum exact, Rounding rounding) {
  const Value x = exact.rounded;
  const Value downward =
      rounding == Rounding::kTowardZero ? x > 0 : x.builder().constant(kBool, rounding == Rounding::kDown);
  const Value step = select(downward ^ (x > 0), x.bits().like(1), -1);
  return select(select(downward, exact.error < 0, exact.error > 0), (x.bits() + step).as(kF64), x);
}

Results lift_float_from_integer(const Operands& in) {
  const Rounding rounding = rounding_of(in);
  const Scalar to = in.type.element;
  if (to.is_float() && rounding == Rounding::kNearestEven) return clamp_result(in, in.a.to(to));
  if (in.a.width() <= 16) return float_target(in, in.a.to(kF32));
  const ExactSum exact = exact_value(in.a);
  if (!exact.error.exists()) return float_target(in, exact.rounded);
  return float_target(in, to == kF64 ? directed_double(exact, rounding) : round_to_odd(exact));
}

Value narrowed_nan(Value x, Format format) {
  const Value fraction = (x.bits() >> (kDouble.fraction_bits - format.fraction_bits)) & (format.min_normal() - 1);
  return ((x.bits() >> 48) & format.sign()) | format.infinity() | format.min_normal() / 2 | fraction;
}

Results lift_float_from_float(const Operands& in) {
  const Value result = float_target(in, float_source(in, in.a));
  if (in.has("sat")) return result;
  // A NaN keeps its payload from or to f64, and bf16 widens by a shift.
  if (in.a.type() == kF64 && result.width() == 16)
    return select(!is_nan(in.a), result, narrowed_nan(in.a, in.type.format));
  const Format from = in.second_type.format;
  return result.type() == kF32 && from != kDouble && from != numerics::kBfloat ? in.builder.canonical_nan(result)
                                                                               : result;
}

Results lift_round_to_integral(const Operands& in) {
  const Value result = float_target(in, round_to_integral(in, float_source(in, in.a)));
  return result.type() == kF32 ? in.builder.canonical_nan(result) : result;
}

Results lift_tf32(const Operands& in) {
  constexpr unsigned kLost = kSingle.fraction_bits - numerics::kTensorFloat.fraction_bits;
  const Value rounded = float_target(in, in.a) << kLost;
  if (!in.has("rna")) return rounded;
  // The hardware implements this mode in integer arithmetic: a NaN is only truncated, and `.satfinite` decrements it
  // like an infinity.
  const Value cut = in.a.bits() >> kLost << kLost;
  return select(is_nan(in.a), in.has("satfinite") ? cut - (1 << kLost) : cut, rounded);
}

Results lift_pair_from_floats(const Operands& in) { return join({float_target(in, in.b), float_target(in, in.a)}); }

Results lift_pair_from_pair(const Operands& in) {
  Values halves = split(in.a, 2);
  for (Value& half : halves) half = float_target(in, float_source(in, half));
  return join(halves);
}

Results lift_pack(const Operands& in) {
  const Scalar to = in.type.element;
  const auto field = [&](Value x) { return saturate(x, to).bits() & unsigned_of(to.bits).max_value(); };
  const Value packed = field(in.a) << to.bits | field(in.b);
  return in.c.exists() ? in.c << 2 * to.bits | packed : packed;
}

constexpr Row scalar(std::string_view form, Row::Lift lift, ShadowRule shadow) {
  return {form, lift, shadow, Effect::kPure, Fit::kWider};
}

constexpr Row kRows[] = {
    scalar("cvt{.sat}.ANYINT.ANYINT d, a:U", lift_integer_from_integer, ShadowRule::kIntegerConversion),
    scalar("cvt.WHOLE{.ftz}{.sat}.ANYINT.FLOAT d, a:U", lift_integer_from_float, ShadowRule::kArithmetic),
    scalar("cvt.ROUND{.ftz}{.sat}.FLOAT.ANYINT d, a:U", lift_float_from_integer, ShadowRule::kArithmetic),
    scalar("cvt{.ROUND}{.ftz}{.sat}.FLOAT.FLOAT d, a:U", lift_float_from_float, ShadowRule::kArithmetic),
    scalar("cvt.WHOLE{.ftz}{.sat}.FLOAT.FLOAT d, a:U", lift_round_to_integral, ShadowRule::kArithmetic),
    scalar("cvt.rn|rz{.relu}{.satfinite}.f16|bf16.f32 d, a:U", lift_float_from_float, ShadowRule::kArithmetic),
    {"cvt.rn|rz{.relu}{.satfinite}.f16x2|bf16x2.f32 d, a:U, b:U", lift_pair_from_floats, ShadowRule::kPacks},
    {"cvt.rna|rn|rz{.relu}{.satfinite}.tf32.f32 d, a:U", lift_tf32, ShadowRule::kArithmetic},
    {"cvt.rn.satfinite{.relu}.e4m3x2|e5m2x2.f32 d, a:U, b:U", lift_pair_from_floats, ShadowRule::kPacks},
    {"cvt.rn.satfinite{.relu}.e4m3x2|e5m2x2.f16x2 d, a:U", lift_pair_from_pair, ShadowRule::kArithmetic},
    {"cvt.rn{.relu}.f16x2.e4m3x2|e5m2x2 d, a:U", lift_pair_from_pair, ShadowRule::kArithmetic},
    {"cvt.pack.sat.u16|s16.s32 d:u32, a:U, b:U", lift_pack, ShadowRule::kArithmetic},
    {"cvt.pack.sat.u8|s8|u4|s4|u2|s2.s32.b32 d:u32, a:U, b:U, c:b32", lift_pack, ShadowRule::kArithmetic},
};

}  // namespace

Family family() { return {"Conversion", kRows}; }

}  // namespace twinwarp::sim::lift::instructions::conversion
