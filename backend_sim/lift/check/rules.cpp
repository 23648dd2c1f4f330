#include "backend_sim/lift/check/rules.h"

#include "backend_sim/abi/check_calls.h"
#include "backend_sim/lift/operands.h"
#include "backend_sim/lift/routine.h"
#include "backend_sim/lift/special_registers.h"

namespace twinwarp::sim {
namespace {

bool is_among(const Operands& in, std::initializer_list<std::string_view> opcodes) {
  return std::ranges::count(opcodes, in.instruction.opcode) != 0;
}

bool is_on_integers(const Operands& in) { return !in.type.is_float() && in.type.count == 1 && !in.has("sat"); }

bool is_integer_conversion(const Operands& in) {
  return in.instruction.opcode == "cvt" && is_on_integers(in) && !in.second_type.is_float();
}

// The inputs whose bits it only moves about, by what the others say.
unsigned moved_inputs(const Operands& in) {
  if (is_among(in, {"shl", "shr", "bfe", "szext", "brev"}) || is_integer_conversion(in)) return 1;
  return is_among(in, {"shf", "prmt", "bfi", "selp", "slct"}) ? 2 : 0;
}

void move_bits(Shadows& shadows, const Operands& in, const Match& match, unsigned moved) {
  const std::span operands(in.instruction.operands);
  Operands bits = in;
  bits.a = shadows.unset_bits(operands[1], in.a.type()).as(in.a.type());
  if (moved == 2) bits.b = shadows.unset_bits(operands[2], in.b.type()).as(in.b.type());
  Value result = match.row->lift(bits)[0];
  result = result.type().is_float() ? result.bits() : result.as(in.type.scalar());
  if (result.type().is_float()) result = result.bits();

  const auto origin_of = [&](unsigned first, unsigned count) { return shadows.origin(operands.subspan(first, count)); };
  Value origin = in.instruction.opcode == "selp" ? select(in.c, origin_of(1, 1), origin_of(2, 1)) : origin_of(1, moved);
  // It is a product. Packing a struct shifts by whole bytes, or merges the result with the other fields.
  if (in.instruction.opcode == "shl" && in.b.known().value_or(1) % 8 != 0 && shadows.is_ever_stored(operands[0]))
    origin = as_computed(origin);
  const Value control = shadows.origin(operands.subspan(1 + moved));
  if (control.known() != 0) result = select(control != 0, -1, result);
  shadows.write(operands[0], result, either_origin(origin, as_computed(control)));
}

void copy_bits(Shadows& shadows, const Operands& in) {
  const ptx::Operand &to = in.instruction.operands[0], &from = in.instruction.operands[1];
  if (in.vector_size == 1)
    return shadows.write(to, shadows.unset_bits(from, in.type.scalar()), shadows.origin({&from, 1}));
  const auto results = elements_of(in.routine, to), inputs = elements_of(in.routine, from);
  for (std::size_t i = 0; i < results.size(); ++i) {
    shadows.write(results[i], shadows.unset_bits(inputs[i], in.type.scalar()), shadows.origin({&inputs[i], 1}));
  }
}

// Each half of a packed result comes from the same half of the inputs.
void compute_halves(Shadows& shadows, const Operands& in) {
  const std::span operands(in.instruction.operands);
  Value bits = in.builder.u32(0);
  for (const ptx::Operand& input : operands.subspan(1)) bits = bits | shadows.unset_bits(input, kU32);
  Values halves = split(bits, 2);
  for (Value& half : halves) half = select(half != 0, half.like(0xffff), 0);
  shadows.write(operands[0], join(halves), shadows.origin(operands.subspan(1)) | kComputed);
}

// A factor of 0 decides an integer product.
void multiply(Shadows& shadows, const Operands& in) {
  const std::span operands(in.instruction.operands);
  const auto bits_of = [&](unsigned index) { return shadows.unset_bits(operands[index], in.type.scalar()); };
  const Value is_zero = ((in.a.bits() | bits_of(1)) == 0) | ((in.b.bits() | bits_of(2)) == 0);
  const Value origin =
      either_origin(select(is_zero, 0, shadows.origin(operands.subspan(1, 2))), shadows.origin(operands.subspan(3)));
  if (!in.has("lo")) return shadows.write_whole(operands[0], as_computed(origin));
  Value bits = select(is_zero, 0, bits_of(1) | bits_of(2));
  if (operands.size() > 3) bits = bits | bits_of(3);
  shadows.write(operands[0], bits | -bits, origin | kComputed);
}

}  // namespace

void pass_on_unset_bits(Shadows& shadows, const Operands& in, const Match& match) {
  const std::span operands(in.instruction.operands);
  if (!shadows.may_be_unset(operands[0])) return;
  if (is_among(in, {"mov", "not"})) return copy_bits(shadows, in);
  if (const unsigned moved = moved_inputs(in)) return move_bits(shadows, in, match, moved);
  if (match.row->fit == Fit::kEachHalf && in.type.count == 2) return compute_halves(shadows, in);
  if (is_on_integers(in) && is_among(in, {"mul", "mad"})) return multiply(shadows, in);

  const Value origin = shadows.origin(operands.subspan(1));
  const auto bits_of = [&](const ptx::Operand& input) { return shadows.unset_bits(input, in.type.scalar()); };
  if (is_among(in, {"and", "or"})) {
    // A set bit of one side can decide the result.
    const auto yields = [&](Value side) { return in.instruction.opcode == "and" ? side : ~side; };
    const Value a = bits_of(operands[1]), b = bits_of(operands[2]);
    return shadows.write(operands[0], (a & b) | (a & yields(in.b)) | (b & yields(in.a)), origin);
  }
  const bool only_carries = is_on_integers(in) && is_among(in, {"add", "sub", "neg"});
  if (only_carries || is_among(in, {"xor"})) {
    Value bits = bits_of(operands[1]);
    for (const ptx::Operand& input : operands.subspan(2)) bits = bits | bits_of(input);
    return shadows.write(operands[0], only_carries ? bits | -bits : bits, origin | kComputed);
  }
  if (in.has("ballot")) {
    return shadows.write(operands[0], (origin != 0).to(kU32) << lane_id(in.builder), origin | kComputed);
  }
  shadows.write_whole(operands[0], as_computed(origin));
}

void pass_on_anchor(Shadows& shadows, const Operands& in) {
  const std::span operands(in.instruction.operands);
  if (!shadows.may_be_anchored(operands[0])) return;
  const auto anchor = [&](unsigned index) { return shadows.anchor(operands[index]); };
  const auto unknown_if_any = [&](std::span<const ptx::Operand> inputs) {
    Value any = in.builder.u64(0);
    for (const ptx::Operand& input : inputs) any = any | shadows.anchor(input);
    return select(any != 0, any.like(kUnknownAnchor), 0);
  };
  const auto result = [&] {
    if (const auto merged = in.routine.program().variables->number_of(in.instruction))
      return shadows.anchor_of(*merged, true);
    if (in.type.is_float()) return in.builder.u64(0);
    const bool is_whole =
        operands.size() > 1 && operands[0].items.empty() && operands[1].items.empty() && in.vector_size == 1;
    const bool aligns =
        is_among(in, {"and"}) && operands[2].kind == ptx::Operand::Kind::kInteger && operands[2].integer < 0;
    if (is_whole && (is_among(in, {"mov", "cvta", "mapa"}) || is_integer_conversion(in) || aligns)) return anchor(1);
    if (is_among(in, {"add", "or"})) return anchor(1) + anchor(2);
    if (is_among(in, {"sub"})) return anchor(1) - anchor(2);
    if (is_among(in, {"selp"})) return select(in.c, anchor(1), anchor(2));
    if (is_among(in, {"mad"})) return unknown_if_any(operands.subspan(1, 2)) + anchor(3);
    return unknown_if_any(operands.subspan(1));
  };
  shadows.write_anchor(operands[0], result());
}

Value anchor_of_loaded(Value value) {
  if (value.width() != 64 || value.type().is_float()) return value.builder().u64(0);
  // Above any 32-bit number, and inside the host's 47 bits.
  return select((value.bits() >> 32) - 1 < (1 << 15) - 1, value.bits() + kOnePointer, 0);
}

}  // namespace twinwarp::sim
