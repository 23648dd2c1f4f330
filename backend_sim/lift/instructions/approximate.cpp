// Approximate instructions, as the hardware builds them around its special function unit.
#include <bit>
#include <cmath>
#include <limits>

#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/instructions/rounding.h"
#include "backend_sim/lift/instructions/special_functions.h"
#include "backend_sim/lift/routine.h"

namespace twinwarp::sim::lift::instructions::approximate {
namespace {

constexpr double kMinNormal = 0x1p-126, kLargestDivisor = 0x1p126, kSubnormalScale = 0x1p24;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// False under `.ftz`, which leaves no subnormal to scale.
Value is_subnormal(const Operands& in, Value x) {
  return in.has("ftz") ? in.builder.constant(kBool, 0) : abs(x) < kMinNormal;
}

Value scale_if(Value condition, Value x, double factor) {
  return condition.known() == 0 ? x : x * select(condition, x.like(factor), 1);
}

Value approximate_reciprocal(const Operands& in, Value a) {
  if (in.has("ftz")) return sfu::reciprocal(a);
  const Value scale = select(is_subnormal(in, a), kSubnormalScale, select(abs(a) > kLargestDivisor, a.like(0.25), 1));
  const Value reciprocal = sfu::reciprocal(a * scale);
  in.routine.contraction().note_factors(in.instruction, reciprocal, scale);
  return in.builder.canonical_nan(reciprocal * scale);
}

// Rescales the result of a scaled input. The SFU's own NaN is already canonical.
Value rescale_if(const Operands& in, Value condition, Value result, double factor) {
  return condition.known() == 0 ? result : in.builder.canonical_nan(scale_if(condition, result, factor));
}

Value approximate_root(const Operands& in, Value a) {
  const Value is_tiny = is_subnormal(in, a), root = sfu::root(scale_if(is_tiny, a, kSubnormalScale));
  return rescale_if(in, is_tiny, root, 0x1p-12);
}

Value approximate_reciprocal_root(const Operands& in, Value a) {
  const Value is_tiny = is_subnormal(in, a), root = sfu::reciprocal_root(scale_if(is_tiny, a, kSubnormalScale));
  return rescale_if(in, is_tiny, root, 0x1p12);
}

Value approximate_log2(const Operands& in, Value a) {
  const Value is_tiny = is_subnormal(in, a), logarithm = sfu::log2(scale_if(is_tiny, a, kSubnormalScale));
  return in.has("ftz") ? logarithm : select(is_tiny, in.builder.canonical_nan(logarithm - 24), logarithm);
}

Value approximate_exp2(const Operands& in, Value a) {
  if (in.has("ftz")) return sfu::exp2(a);
  const Value is_tiny = a < -126, power = sfu::exp2(scale_if(is_tiny, a, 0.5));
  return in.builder.canonical_nan(power * select(is_tiny, power, 1));
}

Value approximate_sin(const Operands&, Value a) { return sfu::sin(a); }
Value approximate_cos(const Operands&, Value a) { return sfu::cos(a); }

double exact_reciprocal(double x) { return 1 / x; }
double exact_root(double x) { return std::sqrt(x); }
double exact_reciprocal_root(double x) { return 1 / std::sqrt(x); }
double exact_log2(double x) { return std::log2(x); }
double exact_exp2(double x) { return std::exp2(x); }
double exact_sin(double x) { return std::sin(x); }
double exact_cos(double x) { return std::cos(x); }

// When it optimises, ptxas folds a function of a constant, and rounds the result to nearest.
std::optional<std::uint64_t> folded_bits(const Operands& in, Value operand) {
  return in.routine.source().optimization.folds ? operand.bits().known() : std::nullopt;
}

template <Value (*Approximate)(const Operands&, Value), double (*Exact)(double)>
Results lift_function(const Operands& in) {
  const auto bits = folded_bits(in, in.a);
  if (!bits) return Approximate(in, in.a);
  const auto a = std::bit_cast<float>(static_cast<std::uint32_t>(*bits));
  const bool is_flushed = std::abs(a) < kMinNormal && (in.has("ftz") || in.instruction.opcode == "sin");
  const Value result = float_result(in, in.a.like(Exact(is_flushed ? std::copysign(0.0, a) : double{a})));
  in.routine.contraction().note_factors(in.instruction, result, result.like(1));
  return result;
}

// Without `.full`, a huge divisor's reciprocal is zero.
Results lift_div(const Operands& in) {
  Value a = float_input(in, in.a), b = float_input(in, in.b);
  const Value is_tiny = is_subnormal(in, b);
  const Value is_huge = in.has("full") ? abs(b) > kLargestDivisor : is_tiny.like(0);
  for (Value* x : {&a, &b}) *x = scale_if(is_huge, scale_if(is_tiny, *x, kSubnormalScale), 0.25);
  if (in.has("ftz") && in.has("full")) a = flush(a);
  const Value reciprocal = folded_bits(in, in.b) ? flush(b.like(1) / b) : sfu::reciprocal(b);
  in.routine.contraction().note_factors(in.instruction, a, reciprocal);
  return float_result(in, a * reciprocal, in.has("ftz") ? (a + a) * reciprocal : Value());
}

template <Value (*Function)(Value)>
Results lift_directly(const Operands& in) {
  const Value result = Function(widen(in.a, in.type.format));
  if (in.type.element.is_float()) return result;
  // A half is truncated, but can still overflow to infinity.
  const Value overflows = result >= std::ldexp(2, in.type.format.bias());
  return narrow(select(overflows, kInfinity, result), in.type.format, Rounding::kTowardZero);
}

// One third-order refinement of the SFU's estimate.
Results lift_double_rsqrt(const Operands& in) {
  constexpr auto kDouble = numerics::kDouble;
  constexpr std::uint64_t kQuiet = kDouble.min_normal() / 2;
  const Value is_tiny = in.a < 0x1p-1022, a = scale_if(is_tiny, in.a, 0x1p54);
  const Value estimate = sfu::upper_reciprocal_root(a);
  const Value error = fma(-(estimate * estimate), a, 1);
  const Value refined = scale_if(is_tiny, fma(fma(error, 0.375, 0.5), estimate * error, estimate), 0x1p27);
  const Value number = select((a == 0) | (a == kInfinity), estimate, refined).bits();
  const Value invalid = select(a < 0, kDouble.sign() | kDouble.infinity(), in.a.bits()) | kQuiet;
  return select(a >= 0, number, invalid);
}

constexpr Row kRows[] = {
    {"rcp.approx{.ftz}.f32 d, a", lift_function<approximate_reciprocal, exact_reciprocal>, ShadowRule::kArithmetic},
    {"rcp.approx.ftz.f64 d, a", lift_directly<sfu::upper_reciprocal>, ShadowRule::kArithmetic},
    {"div.approx|full{.ftz}.f32 d, a, b", lift_div, ShadowRule::kArithmetic},
    {"sqrt.approx{.ftz}.f32 d, a", lift_function<approximate_root, exact_root>, ShadowRule::kArithmetic},
    {"rsqrt.approx{.ftz}.f32 d, a", lift_function<approximate_reciprocal_root, exact_reciprocal_root>,
     ShadowRule::kArithmetic},
    {"rsqrt.approx.f64 d, a", lift_double_rsqrt, ShadowRule::kArithmetic},
    {"rsqrt.approx.ftz.f64 d, a", lift_directly<sfu::upper_reciprocal_root>, ShadowRule::kArithmetic},
    {"lg2.approx{.ftz}.f32 d, a", lift_function<approximate_log2, exact_log2>, ShadowRule::kArithmetic},
    {"ex2.approx{.ftz}.f32 d, a", lift_function<approximate_exp2, exact_exp2>, ShadowRule::kArithmetic},
    {"ex2.approx.HALF d, a", lift_directly<sfu::exp2>, ShadowRule::kArithmetic, Effect::kPure, Fit::kEachHalf},
    {"ex2.approx.ftz.BFLOAT d, a", lift_directly<sfu::exp2>, ShadowRule::kArithmetic, Effect::kPure, Fit::kEachHalf},
    {"sin.approx{.ftz}.f32 d, a", lift_function<approximate_sin, exact_sin>, ShadowRule::kArithmetic},
    {"cos.approx{.ftz}.f32 d, a", lift_function<approximate_cos, exact_cos>, ShadowRule::kArithmetic},
    {"sin.approx.ftz.2pi.f32 d, a", lift_directly<sfu::sin_of_turns>, ShadowRule::kArithmetic},
    {"cos.approx.ftz.2pi.f32 d, a", lift_directly<sfu::cos_of_turns>, ShadowRule::kArithmetic},
    {"tanh.approx.f32|HALF|BFLOAT d, a", lift_directly<sfu::tanh>, ShadowRule::kArithmetic, Effect::kPure,
     Fit::kEachHalf},
};

}  // namespace

Family family() { return {"Approximate functions", kRows}; }

}  // namespace twinwarp::sim::lift::instructions::approximate
