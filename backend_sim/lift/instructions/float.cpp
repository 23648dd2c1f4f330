// Floating-point arithmetic with IEEE results. Halves are computed in f32, which is wide enough that double rounding is
// harmless.
#include <bit>
#include <cmath>

#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/instructions/nan_order.h"
#include "backend_sim/lift/instructions/rounding.h"
#include "backend_sim/numerics/soft_float.h"

namespace twinwarp::sim::lift::instructions::floating_point {
namespace {

using numerics::Bits;
using numerics::kDouble;

template <auto Operation, class... Inputs>
Bits in_double(Inputs... inputs, Rounding rounding) {
  return Operation(kDouble, inputs..., rounding);
}

// The host has no cheap directed rounding for f64.
template <auto Operation, class... Inputs>
Value call_directed(const Operands& in, std::string_view name, Inputs... inputs) {
  const Value rounding = in.builder.u32(static_cast<std::uint32_t>(rounding_of(in)));
  constexpr auto kFunction = in_double<Operation, std::conditional_t<true, Bits, Inputs>...>;
  return in.builder.call_native(name, NativeKind::kPure, kFunction, inputs.bits()..., rounding).as(kF64);
}

bool is_nearest(const Operands& in) { return rounding_of(in) == Rounding::kNearestEven; }
bool is_double(const Operands& in) { return in.type.format == kDouble; }

// `a` and `b` are f64.
Value directed_sum(const Operands& in, Value a, Value b) {
  // Rounding down is rounding the negation up, which also gives an exact zero its sign.
  if (rounding_of(in) == Rounding::kDown) return -to_single(exact_sum(-a, -b), Rounding::kUp);
  return to_single(exact_sum(a, b), rounding_of(in));
}

// An f64 product, quotient or root of f32 inputs is representable in f32 only if it is exact, so rounding it again is
// correct.
Value directed(const Operands& in, Value wide) { return to_single({wide}, rounding_of(in)); }

Value sum(const Operands& in, Value a, Value b) {
  select_nan_operand(in, a, b);
  if (is_nearest(in)) return a + b;
  return is_double(in) ? call_directed<numerics::add>(in, "add_f64", a, b) : directed_sum(in, a.to(kF64), b.to(kF64));
}

Value quotient(const Operands& in, Value a, Value b) {
  select_nan_operand(in, a, b);
  if (is_nearest(in)) return a / b;
  return is_double(in) ? call_directed<numerics::divide>(in, "div_f64", a, b) : directed(in, a.to(kF64) / b);
}

Value product(const Operands& in, Value a, Value b) {
  select_nan_operand(in, a, b);
  if (is_nearest(in)) return a * b;
  return is_double(in) ? call_directed<numerics::multiply>(in, "mul_f64", a, b) : directed(in, a.to(kF64) * b);
}

// In f64 the product is exact, and so is the larger term minus the nearest f32.
Value directed_wide_fma(Value a, Value b, Value c, Value near, Rounding rounding) {
  const Value product = a.to(kF64) * b, addend = c.to(kF64);
  const Value shortfall = select(abs(product) > abs(addend), product - near + addend, addend - near + product);
  return from_nearest(near, shortfall, rounding);
}

// If the product is small relative to the addend, the result minus the addend is exact in f32. The residual of a second
// fma may underflow, but keeps its sign.
Value directed_fma(Value a, Value b, Value c, Rounding rounding) {
  const Value near = fma(a, b, c);
  if (rounding != Rounding::kUp) return directed_wide_fma(a, b, c, near, rounding);
  const Value step = near - c, is_short = fma(-a, b, step).as_signed() >> 31;
  const Value close = (near.bits() + (((near.as_signed() >> 31) | 1) & is_short).bits()).as(kF32);
  return a.builder().with_slow_path(abs(step + step) < abs(c), close,
                                    [&] { return directed_wide_fma(a, b, c, near, rounding); });
}

Value fused(const Operands& in, Value a, Value b, Value c) {
  select_nan_operand(in, a, b, c);
  if (is_nearest(in)) return fma(a, b, c);
  if (is_double(in)) return call_directed<numerics::multiply_add>(in, "fma_f64", a, b, c);
  if (rounding_of(in) == Rounding::kDown) return -directed_fma(-a, b, -c, Rounding::kUp);
  return directed_fma(a, b, c, rounding_of(in));
}

// Doubling an input overflows only where the result is far from tiny, or exactly zero.
bool needs_doubled(const Operands& in) { return in.has("ftz") && in.type.element == kF32; }

Value rounded_result(const Operands& in, Value (*operation)(const Operands&, Value, Value), Value a, Value b) {
  return float_result(in, operation(in, a, b), needs_doubled(in) ? operation(in, a + a, b) : Value());
}

Results lift_add(const Operands& in) { return float_result(in, sum(in, float_input(in, in.a), float_input(in, in.b))); }

Results lift_sub(const Operands& in) {
  Value a = float_input(in, in.a), b = float_input(in, in.b);
  if (!is_nearest(in)) return float_result(in, sum(in, a, select(is_nan(b), b, -b)));
  select_nan_operand(in, a, b);
  return float_result(in, a - b);
}

Results lift_mul(const Operands& in) {
  return rounded_result(in, product, float_input(in, in.a), float_input(in, in.b));
}

// Whether it rounds down a result that is sure to lie near a positive constant addend, as each `expf` does.
bool rounds_down_near_addend(const Operands& in) {
  if (in.a.type() != kF32 || rounding_of(in) != Rounding::kDown || in.has("sat") || !is_saturated_to_unit(in.a))
    return false;
  const auto b_bits = in.b.bits().known(), c_bits = in.c.bits().known();
  if (!b_bits || !c_bits) return false;
  const auto b = std::bit_cast<float, std::uint32_t>(*b_bits), c = std::bit_cast<float, std::uint32_t>(*c_bits);
  return std::isnormal(b) && std::isnormal(c + c) && 4 * std::abs(b) <= c;
}

Results lift_fma(const Operands& in) {
  const Value a = float_input(in, in.a), b = float_input(in, in.b), c = float_input(in, in.c);
  if (rounds_down_near_addend(in)) {
    // As in directed_fma, but with no test, and the result is a normal number.
    const Value near = fma(a, b, c);
    return (near.bits() + (fma(a, b, c - near).as_signed() >> 31).bits()).as(kF32);
  }
  return float_result(in, fused(in, a, b, c), needs_doubled(in) ? fused(in, a + a, b, c + c) : Value());
}

// a * b + c for bf16 values, rounded to odd.
float wide_bfloat_fma(float a, float b, float c) {
  const double product = static_cast<double>(a) * b, sum = product + c, part = sum - product;
  const auto near = static_cast<float>(sum);
  const double shortfall = sum - near + (product - (sum - part) + (c - part));
  if (!std::islessgreater(shortfall, 0.0)) return near;
  const std::uint32_t overshot = std::signbit(near) != std::signbit(shortfall) ? 1 : 0;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(near) - overshot) | 1);
}

// The product is exact in f32, unless one of bf16 values is huge or tiny.
Results lift_half_fma(const Operands& in) {
  const Value a = float_input(in, in.a), b = float_input(in, in.b), c = float_input(in, in.c), product = a * b;
  const ExactSum sum = exact_sum(product, c);
  if (in.type.format == numerics::kHalf) return float_result(in, round_to_odd(sum));
  const Value is_usual = (abs(product) + abs(c) < 0x1p126) & ((abs(product) > 0x1p-110) | (a == 0) | (b == 0));
  return float_result(in, in.builder.with_slow_path(is_usual, round_to_odd(sum), [&] {
    return in.builder.call_native("wide_bfloat_fma", NativeKind::kPure, wide_bfloat_fma, a, b, c);
  }));
}

// A tensor copy fills out-of-bounds elements with this NaN.
Value is_out_of_bounds(Value half) { return (half & 0x7fff) == 0x7ff7; }

Results lift_oob_fma(const Operands& in) {
  return select(is_out_of_bounds(in.a) | is_out_of_bounds(in.b), 0, lift_half_fma(in)[0]);
}

Results lift_div(const Operands& in) {
  return rounded_result(in, quotient, float_input(in, in.a), float_input(in, in.b));
}
Results lift_rcp(const Operands& in) { return rounded_result(in, quotient, in.a.like(1), float_input(in, in.a)); }

// The hardware keeps subnormals here, even under `.ftz`.
Results lift_double_rcp(const Operands& in) { return quotient(in, in.a.like(1), in.a); }

Results lift_sqrt(const Operands& in) {
  const Value a = float_input(in, in.a);
  if (is_nearest(in)) return float_result(in, sqrt(a));
  if (is_double(in)) return call_directed<numerics::square_root>(in, "sqrt_f64", a);
  return float_result(in, directed(in, sqrt(a.to(kF64))));
}

Value quieted(Value nan) { return (nan.bits() | kDouble.min_normal() / 2).as(kF64); }

// The hardware adds zero, so an f64 NaN is quieted and keeps its sign.
Value change_sign(const Operands& in, Value changed) {
  if (!is_double(in)) return float_result(in, changed);
  return select(is_nan(in.a), quieted(in.a), changed);
}

Results lift_neg(const Operands& in) { return change_sign(in, -float_input(in, in.a)); }
Results lift_abs(const Operands& in) { return change_sign(in, abs(float_input(in, in.a))); }
Results lift_copysign(const Operands& in) { return copysign(in.b, in.a); }

template <Value (*Choose)(Value, const Term&)>
Results lift_extreme(const Operands& in) {
  const Value a = float_input(in, in.a), b = float_input(in, in.b);
  Value chosen = in.has("xorsign") ? copysign(Choose(abs(a), abs(b)), (a.bits() ^ b.bits()).as(kF32)) : Choose(a, b);
  if (in.has("NaN")) chosen = select(compare(kUnordered, a, b), a + b, chosen);
  if (is_double(in)) chosen = select(is_nan(chosen), quieted(b), chosen);
  return float_result(in, chosen);
}

template <Value (*Choose)(Value, const Term&)>
Results lift_extreme_of_three(const Operands& in) {
  const auto input = [&](Value x) { return in.has("abs") ? abs(float_input(in, x)) : float_input(in, x); };
  const Value a = input(in.a), b = input(in.b), c = input(in.c), chosen = Choose(Choose(a, b), c);
  return float_result(in, in.has("NaN") ? select(compare(kUnordered, a, b) | is_nan(c), a + b + c, chosen) : chosen);
}

// Every input but the last is a half, which widens exactly.
template <Row::Lift Lift>
Results lift_mixed(const Operands& in) {
  Operands wide = in;
  wide.a = widen(in.a, in.second_type.format);
  if (in.c.exists()) wide.b = widen(in.b, in.second_type.format);
  return Lift(wide);
}

Results lift_testp(const Operands& in) {
  const Value size = abs(in.a);
  const Value infinity = in.builder.constant(size.type(), in.type.format.infinity());
  if (in.has("finite")) return size < infinity;
  if (in.has("infinite")) return size == infinity;
  if (in.has("number")) return !is_nan(size);
  if (in.has("notanumber")) return is_nan(size);
  const Value subnormal = (size > 0) & (size < in.builder.constant(size.type(), in.type.format.min_normal()));
  return in.has("subnormal") ? subnormal : (size < infinity) & !subnormal;
}

constexpr Row halves(std::string_view form, Row::Lift lift, ShadowRule shadow) {
  return {form, lift, shadow, Effect::kPure, Fit::kEachHalf};
}

constexpr Row kRows[] = {
    {"add{.ROUND}{.ftz}{.sat}.f32 d, a, b", lift_add, ShadowRule::kArithmetic},
    halves("add{.ROUND}{.ftz}.f32x2 d, a, b", lift_add, ShadowRule::kArithmetic),
    {"add{.ROUND}{.sat}.f32.f16|bf16 d, a:U, b", lift_mixed<lift_add>, ShadowRule::kArithmetic},
    {"add{.ROUND}.f64 d, a, b", lift_add, ShadowRule::kArithmetic},
    halves("add{.rn}{.ftz}{.sat}.HALF d, a, b", lift_add, ShadowRule::kArithmetic),
    halves("add{.rn}.BFLOAT d, a, b", lift_add, ShadowRule::kArithmetic),
    {"sub{.ROUND}{.ftz}{.sat}.f32 d, a, b", lift_sub, ShadowRule::kArithmetic},
    halves("sub{.ROUND}{.ftz}.f32x2 d, a, b", lift_sub, ShadowRule::kArithmetic),
    {"sub{.ROUND}{.sat}.f32.f16|bf16 d, a:U, b", lift_mixed<lift_sub>, ShadowRule::kArithmetic},
    {"sub{.ROUND}.f64 d, a, b", lift_sub, ShadowRule::kArithmetic},
    halves("sub{.rn}{.ftz}{.sat}.HALF d, a, b", lift_sub, ShadowRule::kArithmetic),
    halves("sub{.rn}.BFLOAT d, a, b", lift_sub, ShadowRule::kArithmetic),
    {"mul{.ROUND}{.ftz}{.sat}.f32 d, a, b", lift_mul, ShadowRule::kArithmetic},
    halves("mul{.ROUND}{.ftz}.f32x2 d, a, b", lift_mul, ShadowRule::kArithmetic),
    {"mul{.ROUND}.f64 d, a, b", lift_mul, ShadowRule::kArithmetic},
    halves("mul{.rn}{.ftz}{.sat}.HALF d, a, b", lift_mul, ShadowRule::kArithmetic),
    halves("mul{.rn}.BFLOAT d, a, b", lift_mul, ShadowRule::kArithmetic),
    {"fma.ROUND{.ftz}{.sat}.f32 d, a, b, c", lift_fma, ShadowRule::kArithmetic},
    halves("fma.ROUND{.ftz}.f32x2 d, a, b, c", lift_fma, ShadowRule::kArithmetic),
    {"fma.ROUND{.sat}.f32.f16|bf16 d, a:U, b:U, c", lift_mixed<lift_fma>, ShadowRule::kArithmetic},
    {"fma.ROUND.f64 d, a, b, c", lift_fma, ShadowRule::kArithmetic},
    halves("fma.rn{.ftz}{.sat|relu}.HALF d, a, b, c", lift_half_fma, ShadowRule::kArithmetic),
    halves("fma.rn{.relu}.BFLOAT d, a, b, c", lift_half_fma, ShadowRule::kArithmetic),
    halves("fma.rz|rm|rp.bf16x2 d, a, b, c", lift_half_fma,
           ShadowRule::kArithmetic),  // An H100 rounds these to the nearest too.
    halves("fma.rn.oob{.sat|relu}.HALF d, a, b, c", lift_oob_fma, ShadowRule::kArithmetic),
    halves("fma.rn.oob{.relu}.BFLOAT d, a, b, c", lift_oob_fma, ShadowRule::kArithmetic),
    {"mad.ROUND{.ftz}{.sat}.f32 d, a, b, c", lift_fma, ShadowRule::kArithmetic},
    {"mad.ROUND.f64 d, a, b, c", lift_fma, ShadowRule::kArithmetic},
    {"div.ROUND{.ftz}.f32 d, a, b", lift_div, ShadowRule::kArithmetic},
    {"div.ROUND.f64 d, a, b", lift_div, ShadowRule::kArithmetic},
    {"rcp.ROUND{.ftz}.f32 d, a", lift_rcp, ShadowRule::kArithmetic},
    {"rcp.ROUND{.ftz}.f64 d, a", lift_double_rcp, ShadowRule::kArithmetic},
    {"sqrt.ROUND{.ftz}.f32 d, a", lift_sqrt, ShadowRule::kArithmetic},
    {"sqrt.ROUND.f64 d, a", lift_sqrt, ShadowRule::kArithmetic},
    halves("neg{.ftz}.f32|HALF d, a", lift_neg, ShadowRule::kArithmetic),
    halves("neg.f64|BFLOAT d, a", lift_neg, ShadowRule::kArithmetic),
    halves("abs{.ftz}.f32|HALF d, a", lift_abs, ShadowRule::kArithmetic),
    halves("abs.f64|BFLOAT d, a", lift_abs, ShadowRule::kArithmetic),
    {"copysign.f32|f64 d, a, b", lift_copysign, ShadowRule::kArithmetic},
    halves("min{.ftz}{.NaN}.f32|HALF d, a, b", lift_extreme<min>, ShadowRule::kArithmetic),
    halves("min{.ftz}{.NaN}.xorsign.abs.f32|HALF d, a, b", lift_extreme<min>, ShadowRule::kArithmetic),
    halves("min{.NaN}.BFLOAT d, a, b", lift_extreme<min>, ShadowRule::kArithmetic),
    halves("min{.NaN}.xorsign.abs.BFLOAT d, a, b", lift_extreme<min>, ShadowRule::kArithmetic),
    {"min{.ftz}{.NaN}{.abs}.f32 d, a, b, c", lift_extreme_of_three<min>, ShadowRule::kArithmetic},
    {"min.f64 d, a, b", lift_extreme<min>, ShadowRule::kArithmetic},
    halves("max{.ftz}{.NaN}.f32|HALF d, a, b", lift_extreme<max>, ShadowRule::kArithmetic),
    halves("max{.ftz}{.NaN}.xorsign.abs.f32|HALF d, a, b", lift_extreme<max>, ShadowRule::kArithmetic),
    halves("max{.NaN}.BFLOAT d, a, b", lift_extreme<max>, ShadowRule::kArithmetic),
    halves("max{.NaN}.xorsign.abs.BFLOAT d, a, b", lift_extreme<max>, ShadowRule::kArithmetic),
    {"max{.ftz}{.NaN}{.abs}.f32 d, a, b, c", lift_extreme_of_three<max>, ShadowRule::kArithmetic},
    {"max.f64 d, a, b", lift_extreme<max>, ShadowRule::kArithmetic},
    {"testp.finite|infinite|number|notanumber|normal|subnormal.f32|f64 p, a", lift_testp, ShadowRule::kArithmetic},
};

}  // namespace

Family family() { return {"Floating-point arithmetic", kRows}; }

}  // namespace twinwarp::sim::lift::instructions::floating_point
