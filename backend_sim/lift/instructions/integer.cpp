// Integer arithmetic.
#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/routine.h"

namespace twinwarp::sim::lift::instructions::integer {
namespace {

Value doubled(Value a) { return a.to(a.type().with_bits(2 * a.width())); }
Value saturate(Value wide) { return min(max(wide, kS32.min_value()), kS32.max_value()).to(kS32); }

Value high_product(Value a, Value b) {
  if (a.width() < 64) return ((doubled(a) * b) >> a.width()).to(a.type());
  // Built from 32-bit halves, because vector units have no wider multiplication.
  constexpr std::uint64_t kLow = 0xffffffff;
  const Value x = a.bits(), y = b.bits();
  const Value first = (x >> 32) * (y & kLow) + (((x & kLow) * (y & kLow)) >> 32);
  const Value second = (x & kLow) * (y >> 32) + (first & kLow);
  const Value high = (x >> 32) * (y >> 32) + (first >> 32) + (second >> 32);
  if (!a.type().is_signed()) return high;
  return (high - ((a >> 63) & b) - ((b >> 63) & a)).as_signed();
}

Value product(const Operands& in) {
  if (in.has("wide")) return doubled(in.a) * in.b;
  return in.has("hi") ? high_product(in.a, in.b) : in.a * in.b;
}

Value product24(const Operands& in) {
  const Value a = (in.a << 8) >> 8, b = (in.b << 8) >> 8;
  return in.has("hi") ? ((doubled(a) * b) >> 16).to(a.type()) : a * b;
}

Value sum(const Operands& in, Value a, Value b) { return in.has("sat") ? saturate(doubled(a) + b) : a + b; }

Value sum_with_carry(const Operands& in, Value a, Value b, Value carry) {
  const Value partial = a.bits() + b;
  const Value total = partial + carry;
  if (in.has("cc")) in.routine.set_carry(carry.known() == 0 ? partial < a : (partial < a) | (total < partial));
  return total;
}

Value carry_in(const Operands& in, bool otherwise) {
  return in.instruction.opcode.ends_with('c') ? in.routine.carry() : in.builder.constant(kBool, otherwise);
}

Results lift_add(const Operands& in) { return sum(in, in.a, in.b); }
Results lift_sub(const Operands& in) { return in.has("sat") ? saturate(doubled(in.a) - in.b) : in.a - in.b; }
Results lift_mul(const Operands& in) { return product(in); }
Results lift_mad(const Operands& in) { return sum(in, product(in), in.c); }
Results lift_mul24(const Operands& in) { return product24(in); }
Results lift_mad24(const Operands& in) { return sum(in, product24(in), in.c); }
Results lift_addc(const Operands& in) { return sum_with_carry(in, in.a, in.b, carry_in(in, false)); }
Results lift_madc(const Operands& in) { return sum_with_carry(in, product(in), in.c, carry_in(in, false)); }

// The hardware adds the complement, so its carry flag is set when there is no borrow.
Results lift_subc(const Operands& in) { return sum_with_carry(in, in.a, ~in.b, carry_in(in, true)); }

Results lift_addc_sat(const Operands& in) { return saturate(doubled(in.a) + in.b + in.routine.carry()); }
Results lift_subc_sat(const Operands& in) { return saturate(doubled(in.a) + ~in.b + in.routine.carry()); }

Results lift_sad(const Operands& in) { return max(in.a, in.b) - min(in.a, in.b) + in.c; }
Results lift_abs(const Operands& in) { return abs(in.a); }
Results lift_neg(const Operands& in) { return -in.a; }

template <Value (*Choose)(Value, const Term&)>
Results lift_extreme(const Operands& in) {
  const Value chosen = Choose(in.a, in.b);
  return in.has("relu") ? max(chosen, 0) : chosen;
}

// The host traps on division by 0, and on the minimum integer divided by -1.
Value is_minus_one(Value b) { return b.type().is_signed() ? b == -1 : b.builder().constant(kBool, 0); }
Value safe_divisor(Value b) { return select((b == 0) | is_minus_one(b), 1, b); }

Results lift_div(const Operands& in) {
  const Value quotient = in.a / safe_divisor(in.b);
  return select(in.b == 0, -1, select(is_minus_one(in.b), -in.a, quotient));
}

Results lift_rem(const Operands& in) { return select(in.b == 0, -1, in.a % safe_divisor(in.b)); }

std::uint64_t carryless_product(std::uint64_t a, std::uint64_t b, std::uint32_t is_high) {
  std::uint64_t product = 0;
  for (unsigned bit = 0; bit < 64; ++bit) product ^= (is_high != 0 ? a >> 1 >> (63 - bit) : a << bit) * (b >> bit & 1);
  return product;
}

Results lift_clmad(const Operands& in) {
  const Value is_high = in.builder.u32(in.has("hi"));
  return in.builder.call_native("carryless_product", NativeKind::kPure, carryless_product, in.a, in.b, is_high) ^ in.c;
}

template <unsigned Terms>
Results lift_dot(const Operands& in) {
  const unsigned first = in.has("hi") ? 2 : 0;
  Value total = in.c;
  for (unsigned i = 0; i < Terms; ++i) total = total + field(in.a, i, 32 / Terms) * field(in.b, first + i, 8);
  return total;
}

constexpr Row kRows[] = {
    {"add.INT|s16x2|u16x2 d, a, b", lift_add, ShadowRule::kAdd, Effect::kPure, Fit::kEachHalf},
    {"add.sat.s32 d, a, b", lift_add, ShadowRule::kAdd},
    {"add.cc.WORD d, a, b", lift_addc, ShadowRule::kAdd},
    {"addc{.cc}.WORD d, a, b", lift_addc, ShadowRule::kArithmetic},
    {"addc.sat.s32 d, a, b", lift_addc_sat, ShadowRule::kArithmetic},
    {"sub.INT d, a, b", lift_sub, ShadowRule::kSubtract},
    {"sub.sat.s32 d, a, b", lift_sub, ShadowRule::kSubtract},
    {"sub.cc.WORD d, a, b", lift_subc, ShadowRule::kSubtract},
    {"subc{.cc}.WORD d, a, b", lift_subc, ShadowRule::kArithmetic},
    {"subc.sat.s32 d, a, b", lift_subc_sat, ShadowRule::kArithmetic},
    {"mul.lo|hi.INT d, a, b", lift_mul, ShadowRule::kMultiply},
    {"mul.wide.s16|u16|s32|u32 d:W, a, b", lift_mul, ShadowRule::kMultiply},
    {"mad.lo|hi.INT d, a, b, c", lift_mad, ShadowRule::kMultiplyAdd},
    {"mad.wide.s16|u16|s32|u32 d:W, a, b, c:W", lift_mad, ShadowRule::kMultiplyAdd},
    {"mad.hi.sat.s32 d, a, b, c", lift_mad, ShadowRule::kMultiplyAdd},
    {"mad.lo|hi.cc.WORD d, a, b, c", lift_madc, ShadowRule::kMultiplyAdd},
    {"madc.lo|hi{.cc}.WORD d, a, b, c", lift_madc, ShadowRule::kArithmetic},
    {"madc.hi.sat.s32 d, a, b, c", lift_madc, ShadowRule::kArithmetic},  // An H100 does not saturate it.
    {"clmad.lo|hi.u64 d, a, b, c", lift_clmad, ShadowRule::kArithmetic},
    {"mul24.lo|hi.s32|u32 d, a, b", lift_mul24, ShadowRule::kArithmetic},
    {"mad24.lo|hi.s32|u32 d, a, b, c", lift_mad24, ShadowRule::kArithmetic},
    {"mad24.hi.sat.s32 d, a, b, c", lift_mad24, ShadowRule::kArithmetic},
    {"sad.INT d, a, b, c", lift_sad, ShadowRule::kArithmetic},
    {"div.INT d, a, b", lift_div, ShadowRule::kArithmetic},
    {"rem.INT d, a, b", lift_rem, ShadowRule::kArithmetic},
    {"abs.SIGNED d, a", lift_abs, ShadowRule::kArithmetic},
    {"neg.SIGNED d, a", lift_neg, ShadowRule::kNegate},
    {"min.INT|s16x2|u16x2 d, a, b", lift_extreme<min>, ShadowRule::kArithmetic, Effect::kPure, Fit::kEachHalf},
    {"min.relu.s32|s16x2 d, a, b", lift_extreme<min>, ShadowRule::kArithmetic, Effect::kPure, Fit::kEachHalf},
    {"max.INT|s16x2|u16x2 d, a, b", lift_extreme<max>, ShadowRule::kArithmetic, Effect::kPure, Fit::kEachHalf},
    {"max.relu.s32|s16x2 d, a, b", lift_extreme<max>, ShadowRule::kArithmetic, Effect::kPure, Fit::kEachHalf},
    {"dp4a.s32|u32.s32|u32 d, a, b:U, c", lift_dot<4>, ShadowRule::kArithmetic},
    {"dp2a.lo|hi.s32|u32.s32|u32 d, a, b:U, c", lift_dot<2>, ShadowRule::kArithmetic},
};

}  // namespace

Family family() { return {"Integer arithmetic", kRows}; }

}  // namespace twinwarp::sim::lift::instructions::integer
