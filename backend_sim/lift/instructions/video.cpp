// Video instructions: arithmetic on parts of words, done in 64 bits. An H100 has no such unit, and ptxas's emulation of
// the scalar forms departs from the ISA. We follow the GPU.
#include <fmt/format.h>

#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/operands.h"
#include "backend_sim/lift/routine.h"

namespace twinwarp::sim::lift::instructions::video {
namespace {

using Operation = Value (*)(const Operands& in, Value a, Value b);

// A selector such as `.b3210` or `.h1`.
struct Selection {
  unsigned width;
  std::vector<unsigned> parts;  // The last one written comes first.
};

// `words` is the number of registers that the selector indexes.
Selection selection_of(std::string_view selector, unsigned words) {
  if (selector.empty()) return {32, {0}};
  Selection selection{selector[0] == 'b' ? 8U : 16U, {}};
  for (std::size_t i = selector.size() - 1; i > 0; --i) selection.parts.push_back(selector[i] - '0');
  const auto is_beyond = [&](unsigned part) { return part >= 32 * words / selection.width; };
  if ((selector[0] != 'b' && selector[0] != 'h') || selection.parts.empty() ||
      std::ranges::any_of(selection.parts, is_beyond)) {
    throw Refusal(fmt::format("the selector .{} is not valid here", selector));
  }
  return selection;
}

Selection one_part_of(const ptx::Operand& operand) {
  Selection selection = selection_of(operand.selector, 1);
  if (selection.parts.size() != 1) throw Refusal(fmt::format("the selector .{} must name one part", operand.selector));
  return selection;
}

ptx::Operand whole(ptx::Operand operand) {
  operand.selector.clear();
  operand.negated = false;
  return operand;
}

// The type of operand 0, 1 or 2. A comparison names no type for its result, which is unsigned.
Scalar type_of(const Operands& in, unsigned operand) {
  std::vector<Scalar> types;
  if (in.instruction.opcode.starts_with("vset")) types.push_back(kU32);
  for (const std::string& modifier : in.instruction.modifiers) {
    if (const Type* type = find_type(modifier)) types.push_back(type->element);
  }
  return types[operand];
}

Value word(const Operands& in, unsigned operand) {
  if (in.instruction.operands[operand].negated && in.instruction.opcode != "vmad") {
    throw Refusal("only vmad negates an operand");
  }
  return read_operand(in.routine, whole(in.instruction.operands[operand]), kU32);
}

Value extract(Value bits, unsigned index, Scalar part) { return (bits >> index * part.bits).to(part).to(kS64); }

Value insert(Value into, unsigned index, unsigned width, Value part) {
  const std::uint64_t mask = unsigned_of(width).max_value() << index * width;
  return (into & ~mask) | ((part.to(kU32) << index * width) & mask);
}

Value selected(const Operands& in, unsigned operand) {
  const Selection selection = one_part_of(in.instruction.operands[operand]);
  return extract(word(in, operand), selection.parts[0], type_of(in, operand).with_bits(selection.width));
}

Value saturate(const Operands& in, Value x, Scalar range) {
  return in.has("sat") ? min(max(x, range.min_value()), range.max_value()) : x;
}

Results finish(const Operands& in, Value result) {
  write_operand(in.routine, whole(in.instruction.operands[0]), result.to(kU32));
  return {};
}

Value sum(const Operands& /*in*/, Value a, Value b) { return a + b; }
Value difference(const Operands& /*in*/, Value a, Value b) { return a - b; }
Value distance(const Operands& /*in*/, Value a, Value b) { return abs(a - b); }
Value lesser(const Operands& /*in*/, Value a, Value b) { return min(a, b); }
Value greater(const Operands& /*in*/, Value a, Value b) { return max(a, b); }
Value average(const Operands& /*in*/, Value a, Value b) { return (a + b + (a + b >= 0)) >> 1; }

Value shift_count(const Operands& in, Value b) { return in.has("wrap") ? b & 31 : min(b, 32); }
Value shifted_left(const Operands& in, Value a, Value b) { return a << shift_count(in, b); }
Value shifted_right(const Operands& in, Value a, Value b) { return a >> shift_count(in, b); }

Value comparison(const Operands& in, Value a, Value b) {
  struct Named {
    std::string_view name;
    unsigned outcomes;
  };
  static constexpr Named kOrders[] = {{"eq", kEqual},         {"ne", kLess | kGreater}, {"lt", kLess},
                                      {"le", kLess | kEqual}, {"gt", kGreater},         {"ge", kGreater | kEqual}};
  return compare(in.find(kOrders)->outcomes, a, b).to(kS64);
}

bool is_shift(const Operands& in) { return in.instruction.opcode.starts_with("vsh"); }

// A shift saturates its low 34 bits to a word, whatever the target. Otherwise, a negative result becomes the greatest
// byte or half, and an unsigned word has no upper bound.
Value saturate_scalar(const Operands& in, Value x, Scalar range) {
  if (!in.has("sat")) return x;
  if (is_shift(in)) return saturate(in, (x << 30) >> 30, range.with_bits(32));
  if (range.bits < 32) return min(x.bits(), range.max_value());
  return range.is_signed() ? saturate(in, x, range) : max(x, 0);
}

// As on the GPU, a result for the upper half is not shifted into position.
Value merge(Value into, const Selection& target, Value result) {
  const unsigned index = target.parts[0];
  return insert(into, index, target.width, target.width == 16 ? result >> 16 * index : result);
}

template <Operation Apply>
Results lift_scalar(const Operands& in) {
  struct Named {
    std::string_view name;
    Operation apply;
  };
  static constexpr Named kSecondary[] = {{"add", sum}, {"min", lesser}, {"max", greater}};
  const Named* secondary = in.find(kSecondary);
  const Selection target = one_part_of(in.instruction.operands[0]);
  const bool merges = target.width < 32;
  if ((secondary || merges) && in.instruction.operands.size() < 4) throw Refusal("expected a fourth operand");

  const Scalar type = type_of(in, 0);
  Value result = saturate_scalar(in, Apply(in, selected(in, 1), selected(in, 2)), type.with_bits(target.width));
  if (!secondary) return finish(in, merges ? merge(word(in, 3), target, result) : result);

  if (Apply == sum || Apply == difference || (is_shift(in) && in.has("sat"))) result = result.to(kS32);
  const Scalar third = Apply == comparison ? type_of(in, 1) : type, wide = third.with_bits(64);
  return finish(in, secondary->apply(in, result.to(wide), word(in, 3).as(third).to(wide)));
}

Results lift_vmad(const Operands& in) {
  const auto& operands = in.instruction.operands;
  const bool negates_product = operands[1].negated != operands[2].negated;
  const bool is_signed =
      type_of(in, 1).is_signed() || type_of(in, 2).is_signed() || negates_product || operands[3].negated;
  const Scalar type = is_signed ? kS32 : kU32;
  // Whatever their types, all three words count as signed.
  const Value product = selected(in, 1).to(kS32).to(kS64) * selected(in, 2).to(kS32);
  const Value c = word(in, 3).as(kS32).to(kS64);
  Value total = (negates_product ? -product : product) + (operands[3].negated ? -c : c) + (in.has("po") ? 1 : 0);
  if (in.has("shr7") || in.has("shr15")) {
    total = (total.as(type.with_bits(64)) >> (in.has("shr7") ? 7 : 15)).as(kS64);
  }
  return finish(in, saturate(in, total, type));
}

// Operands 1 and 2 each select their lanes from both registers.
Values lanes_of(const Operands& in, unsigned operand, unsigned count) {
  const std::string& selector = in.instruction.operands[operand].selector;
  const Selection selection = selection_of(selector, 2);
  if (!selector.empty() && (selection.parts.size() != count || selection.width != 32 / count)) {
    throw Refusal(fmt::format("the selector .{} must name {} lanes", selector, count));
  }
  Values lanes;
  for (unsigned i = 0; i < count; ++i) {
    const unsigned part = selector.empty() ? (operand - 1) * count + i : selection.parts[i];
    lanes.push_back(extract(word(in, 1 + part / count), part % count, type_of(in, operand).with_bits(32 / count)));
  }
  return lanes;
}

template <Operation Apply>
Results lift_lanes(const Operands& in) {
  const unsigned count = in.instruction.opcode.back() - '0', width = 32 / count;
  const std::string& mask = in.instruction.operands[0].selector;
  const Selection written = selection_of(mask.empty() ? (count == 2 ? "h10" : "b3210") : mask, 1);
  if (written.width != width) throw Refusal(fmt::format("the mask .{} names lanes of another width", mask));

  const Values a = lanes_of(in, 1, count), b = lanes_of(in, 2, count);
  Value result = word(in, 3);
  for (const unsigned i : written.parts) {
    const Value lane = saturate(in, Apply(in, a[i], b[i]), type_of(in, 0).with_bits(width));
    result = in.has("add") ? result + lane : insert(result, i, width, lane);
  }
  return finish(in, result);
}

constexpr Row kRows[] = {
    {"vadd.I32.I32.I32{.sat}{.add|min|max} result, first, second, third?", lift_scalar<sum>, ShadowRule::kArithmetic},
    {"vsub.I32.I32.I32{.sat}{.add|min|max} result, first, second, third?", lift_scalar<difference>,
     ShadowRule::kArithmetic},
    {"vabsdiff.I32.I32.I32{.sat}{.add|min|max} result, first, second, third?", lift_scalar<distance>,
     ShadowRule::kArithmetic},
    {"vmin.I32.I32.I32{.sat}{.add|min|max} result, first, second, third?", lift_scalar<lesser>,
     ShadowRule::kArithmetic},
    {"vmax.I32.I32.I32{.sat}{.add|min|max} result, first, second, third?", lift_scalar<greater>,
     ShadowRule::kArithmetic},
    {"vshl.I32.I32.u32{.sat}.clamp|wrap{.add|min|max} result, first, second, third?", lift_scalar<shifted_left>,
     ShadowRule::kArithmetic},
    {"vshr.I32.I32.u32{.sat}.clamp|wrap{.add|min|max} result, first, second, third?", lift_scalar<shifted_right>,
     ShadowRule::kArithmetic},
    {"vset.I32.I32.ORDER{.add|min|max} result, first, second, third?", lift_scalar<comparison>,
     ShadowRule::kArithmetic},
    {"vmad.I32.I32.I32{.po}{.sat}{.shr7|shr15} result, first, second, third", lift_vmad, ShadowRule::kArithmetic},
    {"vadd2.I32.I32.I32{.sat|add} result, first, second, third", lift_lanes<sum>, ShadowRule::kArithmetic},
    {"vsub2.I32.I32.I32{.sat|add} result, first, second, third", lift_lanes<difference>, ShadowRule::kArithmetic},
    {"vabsdiff2.I32.I32.I32{.sat|add} result, first, second, third", lift_lanes<distance>, ShadowRule::kArithmetic},
    {"vmin2.I32.I32.I32{.sat|add} result, first, second, third", lift_lanes<lesser>, ShadowRule::kArithmetic},
    {"vmax2.I32.I32.I32{.sat|add} result, first, second, third", lift_lanes<greater>, ShadowRule::kArithmetic},
    {"vavrg2.I32.I32.I32{.sat|add} result, first, second, third", lift_lanes<average>, ShadowRule::kArithmetic},
    {"vset2.I32.I32.ORDER{.add} result, first, second, third", lift_lanes<comparison>, ShadowRule::kArithmetic},
    {"vadd4.I32.I32.I32{.sat|add} result, first, second, third", lift_lanes<sum>, ShadowRule::kArithmetic},
    {"vsub4.I32.I32.I32{.sat|add} result, first, second, third", lift_lanes<difference>, ShadowRule::kArithmetic},
    {"vabsdiff4.I32.I32.I32{.sat|add} result, first, second, third", lift_lanes<distance>, ShadowRule::kArithmetic},
    {"vmin4.I32.I32.I32{.sat|add} result, first, second, third", lift_lanes<lesser>, ShadowRule::kArithmetic},
    {"vmax4.I32.I32.I32{.sat|add} result, first, second, third", lift_lanes<greater>, ShadowRule::kArithmetic},
    {"vavrg4.I32.I32.I32{.sat|add} result, first, second, third", lift_lanes<average>, ShadowRule::kArithmetic},
    {"vset4.I32.I32.ORDER{.add} result, first, second, third", lift_lanes<comparison>, ShadowRule::kArithmetic},
};

}  // namespace

Family family() { return {"Video", kRows}; }

}  // namespace twinwarp::sim::lift::instructions::video
