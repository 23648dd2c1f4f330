// Comparison and selection.
#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/instructions/rounding.h"

namespace twinwarp::sim::lift::instructions::comparison {
namespace {

struct Comparison {
  std::string_view name;
  unsigned outcomes;
};

constexpr Comparison kComparisons[] = {
    {"eq", kEqual},
    {"ne", kLess | kGreater},
    {"lt", kLess},
    {"le", kLess | kEqual},
    {"gt", kGreater},
    {"ge", kGreater | kEqual},
    {"lo", kLess},
    {"ls", kLess | kEqual},
    {"hi", kGreater},
    {"hs", kGreater | kEqual},
    {"equ", kEqual | kUnordered},
    {"neu", kLess | kGreater | kUnordered},
    {"ltu", kLess | kUnordered},
    {"leu", kLess | kEqual | kUnordered},
    {"gtu", kGreater | kUnordered},
    {"geu", kGreater | kEqual | kUnordered},
    {"num", kLess | kGreater | kEqual},
    {"nan", kUnordered},
};

Values elements_of(const Operands& in, Value operand, const Type& type) {
  Values elements = type.count == 1 ? Values{operand} : split(operand, type.count);
  if (!type.is_float()) return elements;
  for (Value& x : elements) x = widen(in.has("ftz") ? flush(x, type.format) : x, type.format);
  return elements;
}

// Returns one result for each element of the type.
Values test(const Operands& in, const Type& type) {
  const Values a = elements_of(in, in.a, type), b = elements_of(in, in.b, type);
  Values results;
  for (unsigned i = 0; i < type.count; ++i) results.push_back(compare(in.find(kComparisons)->outcomes, a[i], b[i]));
  return results;
}

Value combine(const Operands& in, Value result) {
  if (in.c.exists() != (in.has("and") || in.has("or") || in.has("xor"))) {
    throw Refusal("a third operand requires .and, .or or .xor, and the reverse");
  }
  if (!in.c.exists()) return result;
  if (in.has("xor")) return result ^ in.c;
  return in.has("and") ? result & in.c : result | in.c;
}

Results lift_setp(const Operands& in) {
  const Values results = test(in, in.type);
  if (in.instruction.operands[0].kind != ptx::Operand::Kind::kPair) return combine(in, results[0]);
  return {combine(in, results[0]), combine(in, results.size() == 2 ? results[1] : !results[0])};
}

Results lift_set(const Operands& in) {
  const Scalar part = unsigned_of(in.type.scalar().bits / in.second_type.count);
  const Value truth = in.builder.constant(part, in.type.is_float() ? in.type.format.one() : ~std::uint64_t{0});
  Values parts;
  for (const Value result : test(in, in.second_type)) parts.push_back(select(combine(in, result), truth, 0));
  return join(parts);
}

Results lift_selp(const Operands& in) { return select(in.c, in.a, in.b); }
Results lift_slct(const Operands& in) { return select((in.has("ftz") ? flush(in.c) : in.c) >= 0, in.a, in.b); }

constexpr Row kRows[] = {
    {"setp.ORDER{.BOOL}.SIGNED p|q, a, b, c:pred?", lift_setp, ShadowRule::kArithmetic},
    {"setp.UORDER{.BOOL}.UNSIGNED p|q, a, b, c:pred?", lift_setp, ShadowRule::kArithmetic},
    {"setp.eq|ne{.BOOL}.BITS p|q, a, b, c:pred?", lift_setp, ShadowRule::kArithmetic},
    {"setp.FORDER{.BOOL}{.ftz}.f32|HALF p|q, a, b, c:pred?", lift_setp, ShadowRule::kArithmetic},
    {"setp.FORDER{.BOOL}.f64|BFLOAT p|q, a, b, c:pred?", lift_setp, ShadowRule::kArithmetic},
    {"set.ORDER{.BOOL}.u32|s32|f32|f16|bf16.SIGNED d, a:U, b:U, c:pred?", lift_set, ShadowRule::kArithmetic},
    {"set.UORDER{.BOOL}.u32|s32|f32|f16|bf16.UNSIGNED d, a:U, b:U, c:pred?", lift_set, ShadowRule::kArithmetic},
    {"set.eq|ne{.BOOL}.u32|s32|f32|f16|bf16.BITS d, a:U, b:U, c:pred?", lift_set, ShadowRule::kArithmetic},
    {"set.FORDER{.BOOL}{.ftz}.u32|s32|f32|f16|bf16.f32|f16 d, a:U, b:U, c:pred?", lift_set, ShadowRule::kArithmetic},
    {"set.FORDER{.BOOL}.u32|s32|f32|f16|bf16.f64|bf16 d, a:U, b:U, c:pred?", lift_set, ShadowRule::kArithmetic},
    {"set.FORDER{.BOOL}{.ftz}.u16|s16.f16 d, a:U, b:U, c:pred?", lift_set, ShadowRule::kArithmetic},
    {"set.FORDER{.BOOL}.u16|s16.bf16 d, a:U, b:U, c:pred?", lift_set, ShadowRule::kArithmetic},
    {"set.FORDER{.BOOL}{.ftz}.u32|s32|f16x2.f16x2 d, a:U, b:U, c:pred?", lift_set, ShadowRule::kArithmetic},
    {"set.FORDER{.BOOL}.u32|s32|bf16x2.bf16x2 d, a:U, b:U, c:pred?", lift_set, ShadowRule::kArithmetic},
    {"selp.VALUE d, a, b, c:pred", lift_selp, ShadowRule::kSelect},
    {"slct.VALUE.s32 d, a, b, c:U", lift_slct, ShadowRule::kMovesBitsOfAB},
    {"slct{.ftz}.VALUE.f32 d, a, b, c:U", lift_slct, ShadowRule::kMovesBitsOfAB},
};

}  // namespace

Family family() { return {"Comparison and selection", kRows}; }

}  // namespace twinwarp::sim::lift::instructions::comparison
