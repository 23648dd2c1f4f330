// Logic, shifts and bit fields.
#include <cstdlib>

#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/operands.h"

namespace twinwarp::sim::lift::instructions::logic {
namespace {

// PTX clamps the count to the width, whereas LLVM's result is poison.
Value shift_left(Value a, Value count) { return select(count < a.width(), a << (count & (a.width() - 1)), 0); }

Value shift_right(Value a, Value count) {
  if (a.type().is_signed()) return a >> min(count, a.width() - 1);
  return select(count < a.width(), a >> (count & (a.width() - 1)), 0);
}

Value low_ones(Value model, Value count) { return ~shift_left(model.like(-1), count); }

Value extract(Value a, Value position, Value length) {
  const Value shifted = shift_right(a, position);
  if (!a.type().is_signed()) return shifted & low_ones(a, length);
  const Value spare = (length.like(a.width()) - min(length, a.width())) & (a.width() - 1);
  return select(length == 0, 0, (shifted << spare) >> spare);
}

// The 32-bit forms read one byte of a position or a length.
Value field_size(const Operands& in, Value size) { return in.a.width() == 32 ? size & 0xff : size; }
Value wrap_if_asked(const Operands& in, Value count) { return in.has("wrap") ? count & 31 : count; }

Results lift_and(const Operands& in) { return in.a & in.b; }
Results lift_or(const Operands& in) { return in.a | in.b; }
Results lift_xor(const Operands& in) { return in.a ^ in.b; }
Results lift_not(const Operands& in) { return ~in.a; }
Results lift_cnot(const Operands& in) { return in.a.like(in.a == 0); }
Results lift_shl(const Operands& in) { return shift_left(in.a, in.b); }
Results lift_shr(const Operands& in) { return shift_right(in.a, in.b); }
Results lift_popc(const Operands& in) { return count_ones(in.a).to(kU32); }
Results lift_clz(const Operands& in) { return leading_zeros(in.a).to(kU32); }
Results lift_brev(const Operands& in) { return reverse_bits(in.a); }
Results lift_bfe(const Operands& in) { return extract(in.a, field_size(in, in.b), field_size(in, in.c)); }
Results lift_szext(const Operands& in) { return extract(in.a, in.builder.u32(0), wrap_if_asked(in, in.b)); }

Results lift_bmsk(const Operands& in) {
  return shift_left(low_ones(in.a, wrap_if_asked(in, in.b)), wrap_if_asked(in, in.a));
}

Results lift_bfi(const Operands& in) {
  const Value position = field_size(in, in.c);
  const Value mask = shift_left(low_ones(in.a, field_size(in, in.e)), position);
  return (in.b & ~mask) | (shift_left(in.a, position) & mask);
}

Results lift_bfind(const Operands& in) {
  const unsigned top = in.a.width() - 1;
  const Value bits = in.a.type().is_signed() ? in.a ^ (in.a >> top) : in.a;
  const Value zeros = leading_zeros(bits).to(kU32);
  return in.has("shiftamt") ? select(bits == 0, -1, zeros) : zeros.like(top) - zeros;
}

Results lift_shf(const Operands& in) {
  const Value wrapped = in.has("l") ? funnel_left(in.b, in.a, in.c) : funnel_right(in.b, in.a, in.c);
  return in.has("wrap") ? wrapped : select(in.c < 32, wrapped, in.has("l") ? in.a : in.b);
}

std::uint32_t find_nth_set(std::uint32_t mask, std::uint32_t base, std::int32_t offset) {
  constexpr std::uint32_t kNone = ~0U;
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : kNone;
  std::int64_t left = std::abs(std::int64_t{offset});
  for (std::uint32_t position = base; position < 32; position += offset > 0 ? 1 : -1) {
    if ((mask >> position & 1) != 0 && --left == 0) return position;
  }
  return kNone;
}

Results lift_fns(const Operands& in) {
  return in.builder.call_native("fns", NativeKind::kPure, find_nth_set, in.a, in.b, in.c);
}

Results lift_prmt(const Operands& in) {
  struct Mode {
    std::string_view name;
    std::uint64_t selectors;  // 16 bits for each value of c.
  };
  static constexpr Mode kModes[] = {
      {"f4e", 0x6543'5432'4321'3210}, {"b4e", 0x0123'7012'6701'5670}, {"rc8", 0x3333'2222'1111'0000},
      {"ecl", 0x3333'3222'3211'3210}, {"ecr", 0x3210'2210'1110'0000}, {"rc16", 0x3232'1010'3232'1010},
  };
  const Mode* mode = in.find(kModes);
  const Value selector = mode ? (in.builder.u64(mode->selectors) >> ((in.c & 3) * 16)).to(kU32) : in.c;
  Value result = in.builder.u32(0);
  for (unsigned i = 0; i < 4; ++i) {
    const Value choice = selector >> 4 * i;
    const Value byte = select((choice & 4) == 0, in.a, in.b) >> ((choice & 3) * 8);
    result = result | (select((choice & 8) == 0, byte, (byte.as_signed() << 24) >> 31) & 0xff) << 8 * i;
  }
  return result;
}

// Splits the truth table on its first input, as f0 ^ (input & (f0 ^ f1)).
Value apply_table(unsigned table, std::span<const Value> inputs, Value zero) {
  if (inputs.empty()) return zero.like((table & 1) != 0 ? -1 : 0);
  const unsigned upper = table >> (1U << (inputs.size() - 1));
  return apply_table(table, inputs.subspan(1), zero) ^
         (inputs[0] & apply_table(table ^ upper, inputs.subspan(1), zero));
}

Results lift_lop3(const Operands& in) {
  const auto table = read_operand(in.routine, in.instruction.operands[4], kU32).known();
  if (!table) throw Refusal("the truth table must be a constant");
  const Value result = apply_table(*table, Values{in.a, in.b, in.c}, in.builder.u32(0));
  if (!in.e.exists()) return result;
  return {result, in.has("and") ? (result != 0) & in.e : (result != 0) | in.e};
}

constexpr Row kRows[] = {
    {"and.pred|BITS d, a, b", lift_and, ShadowRule::kAnd},
    {"or.pred|BITS d, a, b", lift_or, ShadowRule::kOr},
    {"xor.pred|BITS d, a, b", lift_xor, ShadowRule::kXor},
    {"not.pred|BITS d, a", lift_not, ShadowRule::kNot},
    {"cnot.BITS d, a", lift_cnot, ShadowRule::kArithmetic},
    {"lop3.b32 d, a, b, c, table", lift_lop3, ShadowRule::kArithmetic},
    {"lop3.and|or.b32 d|p, a, b, c, table, e:pred", lift_lop3, ShadowRule::kArithmetic},
    {"shl.BITS d, a, b:u32", lift_shl, ShadowRule::kShiftLeft},
    {"shr.BITS|INT d, a, b:u32", lift_shr, ShadowRule::kMovesBitsOfA},
    {"shf.l|r.clamp|wrap.b32 d, a, b, c:u32", lift_shf, ShadowRule::kMovesBitsOfAB},
    {"popc.b32|b64 d:u32, a", lift_popc, ShadowRule::kArithmetic},
    {"clz.b32|b64 d:u32, a", lift_clz, ShadowRule::kArithmetic},
    {"brev.b32|b64 d, a", lift_brev, ShadowRule::kMovesBitsOfA},
    {"bfind{.shiftamt}.WORD d:u32, a", lift_bfind, ShadowRule::kArithmetic},
    {"fns.b32 d, a, b, c:s32", lift_fns, ShadowRule::kArithmetic},
    {"bfe.WORD d, a, b:u32, c:u32", lift_bfe, ShadowRule::kMovesBitsOfA},
    {"bfi.b32|b64 d, a, b, c:u32, e:u32", lift_bfi, ShadowRule::kMovesBitsOfAB},
    {"bmsk.clamp|wrap.b32 d:u32, a:u32, b:u32", lift_bmsk, ShadowRule::kArithmetic},
    {"szext.clamp|wrap.s32|u32 d, a, b:u32", lift_szext, ShadowRule::kMovesBitsOfA},
    {"prmt.b32{.f4e|b4e|rc8|ecl|ecr|rc16} d, a, b, c", lift_prmt, ShadowRule::kMovesBitsOfAB},
};

}  // namespace

Family family() { return {"Logic, shifts and bit fields", kRows}; }

}  // namespace twinwarp::sim::lift::instructions::logic
