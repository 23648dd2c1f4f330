// Approximate instructions, as the hardware builds them around its special function unit.
#include "lift/instructions/rounding.h"
#include "lift/instructions/special_functions.h"
#include "lift/routine.h"

namespace twinwarp::sim {
namespace {

constexpr double kLeastNormal = 0x1p-126, kLargestDivisor = 0x1p126, kLift = 0x1p24;

// False under `.ftz`, which leaves no subnormal to scale.
Value is_subnormal(const Operands& in, Value x) {
  return in.has("ftz") ? in.builder.constant(kBool, 0) : abs(x) < kLeastNormal;
}

Value scale_if(Value condition, Value x, double factor) {
  return condition.known() == 0 ? x : x * select(condition, x.like(factor), 1);
}

Results lift_rcp(const Operands& in) {
  const Value a = float_input(in, in.a);
  if (in.has("ftz")) return float_result(in, sfu::reciprocal(a));
  const Value scale = select(is_subnormal(in, a), kLift, select(abs(a) > kLargestDivisor, a.like(0.25), 1));
  return float_result(in, sfu::reciprocal(a * scale) * scale);
}

// Without `.full`, a huge divisor's reciprocal is zero.
Results lift_div(const Operands& in) {
  Value a = float_input(in, in.a), b = float_input(in, in.b);
  const Value is_tiny = is_subnormal(in, b);
  const Value is_huge = in.has("full") ? abs(b) > kLargestDivisor : is_tiny.like(0);
  for (Value* x : {&a, &b}) *x = scale_if(is_huge, scale_if(is_tiny, *x, kLift), 0.25);
  if (in.has("ftz") && in.has("full")) a = flush(a);
  const Value reciprocal = flush(sfu::reciprocal(b));
  in.routine.contraction().note_factors(in.instruction, a, reciprocal);
  return float_result(in, a * reciprocal);
}

Results lift_sqrt(const Operands& in) {
  const Value a = float_input(in, in.a), is_tiny = is_subnormal(in, a);
  return in.builder.canonical_nan(scale_if(is_tiny, sfu::root(scale_if(is_tiny, a, kLift)), 0x1p-12));
}

Results lift_rsqrt(const Operands& in) {
  const Value a = float_input(in, in.a), is_tiny = is_subnormal(in, a);
  return in.builder.canonical_nan(scale_if(is_tiny, sfu::reciprocal_root(scale_if(is_tiny, a, kLift)), 0x1p12));
}

Results lift_lg2(const Operands& in) {
  const Value a = float_input(in, in.a), is_tiny = is_subnormal(in, a);
  const Value logarithm = sfu::log2(scale_if(is_tiny, a, kLift));
  return in.builder.canonical_nan(select(is_tiny, logarithm - 24, logarithm));
}

Results lift_ex2(const Operands& in) {
  if (in.has("ftz")) return in.builder.canonical_nan(sfu::exp2(in.a));
  const Value is_tiny = in.a < -126;
  const Value power = sfu::exp2(scale_if(is_tiny, in.a, 0.5));
  return in.builder.canonical_nan(select(is_tiny, power * power, power));
}

template <Value (*Function)(Value)>
Results lift_wave(const Operands& in) {
  return in.builder.canonical_nan(flush(Function(flush(in.a))));
}

template <Value (*Function)(Value)>
Results lift_directly(const Operands& in) {
  const Value result = Function(float_input(in, in.a));
  if (in.type.element.is_float()) return float_result(in, result);
  // A half is cut toward zero, but still overflows.
  const unsigned lost = numerics::kSingle.fraction_bits - in.type.format.fraction_bits;
  return float_result(in, (result.bits() >> lost << lost).as(kF32));
}

// These read and write only the upper word.
template <Value (*Function)(Value)>
Results lift_upper_word(const Operands& in) {
  constexpr std::uint64_t kUpperWord = 0xffffffff00000000;
  const Value result = flush(Function(flush((in.a.bits() & kUpperWord).as(kF64))));
  return select(is_nan(result), numerics::kDouble.nan(), result.bits()) & kUpperWord;
}

Value exact_reciprocal(Value x) { return x.like(1) / x; }
Value exact_reciprocal_root(Value x) { return x.like(1) / sqrt(x); }

constexpr Row kRows[] = {
    {"rcp.approx{.ftz}.f32 d, a", lift_rcp},
    {"rcp.approx.ftz.f64 d, a", lift_upper_word<exact_reciprocal>},
    {"div.approx|full{.ftz}.f32 d, a, b", lift_div},
    {"sqrt.approx{.ftz}.f32 d, a", lift_sqrt},
    {"rsqrt.approx{.ftz}.f32 d, a", lift_rsqrt},
    {"rsqrt.approx.f64 d, a", lift_directly<exact_reciprocal_root>},
    {"rsqrt.approx.ftz.f64 d, a", lift_upper_word<exact_reciprocal_root>},
    {"lg2.approx{.ftz}.f32 d, a", lift_lg2},
    {"ex2.approx{.ftz}.f32 d, a", lift_ex2},
    {"ex2.approx.HALF d, a", lift_directly<sfu::exp2>, Effect::kPure, Fit::kEachHalf},
    {"ex2.approx.ftz.BFLOAT d, a", lift_directly<sfu::exp2>, Effect::kPure, Fit::kEachHalf},
    {"sin.approx{.ftz}.f32 d, a", lift_wave<sfu::sin>},
    {"cos.approx{.ftz}.f32 d, a", lift_wave<sfu::cos>},
    {"tanh.approx.f32|HALF|BFLOAT d, a", lift_directly<sfu::tanh>, Effect::kPure, Fit::kEachHalf},
};

}  // namespace

Family approximate_family() { return {"Approximate functions", kRows}; }

}  // namespace twinwarp::sim
