#include "backend_sim/check/instrument/rules.h"

#include "backend_sim/abi/check_calls.h"
#include "backend_sim/lift/operands.h"
#include "backend_sim/lift/routine.h"
#include "backend_sim/lift/special_registers.h"
#include "backend_sim/x86/memory_geometry.h"

namespace twinwarp::sim::check::instrument {
namespace {

bool is_on_integers(const Operands& in) { return !in.type.is_float() && in.type.count == 1 && !in.has("sat"); }

void move_bits(Shadows& shadows, const Operands& in, const Match& match, unsigned moved) {
  const std::span operands(in.instruction.operands);
  Operands bits = in;
  bits.a = shadows.undefined_bits(operands[1], in.a.type()).as(in.a.type());
  if (moved == 2) bits.b = shadows.undefined_bits(operands[2], in.b.type()).as(in.b.type());
  Value result = match.row->lift(bits)[0];
  result = result.type().is_float() ? result.bits() : result.as(in.type.scalar());
  if (result.type().is_float()) result = result.bits();

  const auto origin_of = [&](unsigned first, unsigned count) { return shadows.origin(operands.subspan(first, count)); };
  Value origin =
      match.row->shadow == ShadowRule::kSelect ? select(in.c, origin_of(1, 1), origin_of(2, 1)) : origin_of(1, moved);
  // A left shift by part of a byte is a multiplication, not a move. Struct packing shifts by whole bytes, or merges the
  // result with other fields.
  if (match.row->shadow == ShadowRule::kShiftLeft && in.b.known().value_or(1) % 8 != 0 &&
      shadows.is_ever_stored(operands[0]))
    origin = as_computed(origin);
  const Value control = shadows.origin(operands.subspan(1 + moved));
  if (control.known() != 0) result = select(control != 0, -1, result);
  shadows.write(operands[0], result, either_origin(origin, as_computed(control)));
}

void copy_bits(Shadows& shadows, const Operands& in) {
  const ptx::Operand &to = in.instruction.operands[0], &from = in.instruction.operands[1];
  if (in.vector_size == 1)
    return shadows.write(to, shadows.settled_bits(from, in.type.scalar()), shadows.settled_origin(from));
  const auto results = elements_of(in.routine, to), inputs = elements_of(in.routine, from);
  for (std::size_t i = 0; i < results.size(); ++i) {
    shadows.write(results[i], shadows.undefined_bits(inputs[i], in.type.scalar()), shadows.origin({&inputs[i], 1}));
  }
}

// Each half of a packed result comes from the same half of the inputs.
void compute_halves(Shadows& shadows, const Operands& in) {
  const std::span operands(in.instruction.operands);
  Value bits = in.builder.constant(in.type.scalar(), 0);
  for (const ptx::Operand& input : operands.subspan(1)) bits = bits | shadows.undefined_bits(input, bits.type());
  Values halves = split(bits, 2);
  for (Value& half : halves) half = select(half != 0, half.like(-1), 0);
  shadows.write(operands[0], join(halves), shadows.origin(operands.subspan(1)) | kComputed);
}

// A conversion of two values puts the first into the upper half.
void pack_halves(Shadows& shadows, const Operands& in) {
  const std::span operands(in.instruction.operands);
  const Value none = in.builder.constant(unsigned_of(in.type.scalar().bits / 2), 0);
  const auto half_from = [&](unsigned index) {
    return select(shadows.origin(operands.subspan(index, 1)) != 0, ~none, none);
  };
  shadows.write(operands[0], join({half_from(2), half_from(1)}), shadows.origin(operands.subspan(1)) | kComputed);
}

// A defined factor of 0 makes an integer product defined.
void multiply(Shadows& shadows, const Operands& in) {
  const std::span operands(in.instruction.operands);
  const auto bits_of = [&](unsigned index) { return shadows.undefined_bits(operands[index], in.type.scalar()); };
  const Value is_zero = ((in.a.bits() | bits_of(1)) == 0) | ((in.b.bits() | bits_of(2)) == 0);
  const Value origin =
      either_origin(select(is_zero, 0, shadows.origin(operands.subspan(1, 2))), shadows.origin(operands.subspan(3)));
  if (!in.has("lo")) return shadows.write_whole(operands[0], as_computed(origin));
  Value bits = select(is_zero, 0, bits_of(1) | bits_of(2));
  if (operands.size() > 3) bits = bits | bits_of(3);
  shadows.write(operands[0], bits | -bits, origin | kComputed);
}

// A defined bit of one input can decide the result.
void mask_bits(Shadows& shadows, const Operands& in, bool is_and) {
  const std::span operands(in.instruction.operands);
  const Value origin = shadows.origin(operands.subspan(1));
  const auto lets_through = [&](Value side) { return is_and ? side : ~side; };
  const Value a = shadows.undefined_bits(operands[1], in.type.scalar());
  const Value b = shadows.undefined_bits(operands[2], in.type.scalar());
  shadows.write(operands[0], (a & b) | (a & lets_through(in.b)) | (b & lets_through(in.a)), origin);
}

// An undefined input bit affects the same bit of the result and, if the operation carries, those above it.
void merge_bits(Shadows& shadows, const Operands& in, bool carries) {
  const std::span operands(in.instruction.operands);
  const Value origin = shadows.origin(operands.subspan(1));
  Value bits = shadows.undefined_bits(operands[1], in.type.scalar());
  for (const ptx::Operand& input : operands.subspan(2)) bits = bits | shadows.undefined_bits(input, in.type.scalar());
  shadows.write(operands[0], carries ? bits | -bits : bits, origin | kComputed);
}

// Whether the instruction subtracts a term from a sum that it is part of, as a warp's exclusive scan does.
bool takes_back_term(Routine& routine, const ptx::Instruction& subtraction) {
  using enum ShadowRule;
  constexpr std::size_t kMaxSteps = 48;
  const ptx::Function& function = routine.source();
  const ptx::Operand &sum = subtraction.operands[1], &term = subtraction.operands[2];
  if (!function.is_scalar_register(sum) || !function.is_scalar_register(term)) return false;
  std::vector<std::uint32_t> steps;
  if (const auto last = routine.flow().definition(&subtraction - function.body.data(), sum)) steps.push_back(*last);
  bool has_shuffle = false, has_term = false;
  for (std::size_t i = 0; i < steps.size() && i < kMaxSteps; ++i) {
    const ShadowRule rule = rule_of(function.body[steps[i]]);
    if (rule != kAdd && rule != kMove && rule != kSelect && rule != kShuffle) continue;
    has_shuffle |= rule == kShuffle;
    for (const ptx::DataFlow::Read& read : routine.flow().reads(steps[i])) {
      has_term |= read.variable == term.symbol.index;
      if (read.definition && std::ranges::count(steps, *read.definition) == 0) steps.push_back(*read.definition);
    }
  }
  return has_shuffle && has_term;
}

void subtract_term(Shadows& shadows, const Operands& in) {
  const std::span operands(in.instruction.operands);
  const Value bits = shadows.undefined_bits(operands[1], in.type.scalar());
  shadows.write(operands[0], select(shadows.origin(operands.subspan(2)) != 0, 0, bits),
                as_computed(shadows.origin(operands.subspan(1, 1))));
}

Value anchor_of_result(Shadows& shadows, const Operands& in, ShadowRule rule) {
  using enum ShadowRule;
  if (const auto merged = shadows.variables().number_of(in.instruction)) return shadows.anchor_of(*merged, true);
  if (in.type.is_float()) return in.builder.u64(0);

  const std::span operands(in.instruction.operands);
  const auto anchor = [&](unsigned index) { return shadows.anchor(operands[index]); };
  const auto unknown_if_any = [&](std::span<const ptx::Operand> inputs) {
    Value any = in.builder.u64(0);
    for (const ptx::Operand& input : inputs) any = any | shadows.anchor(input);
    return select(any != 0, any.like(kUnknownAnchor), 0);
  };
  const bool is_scalar =
      operands.size() > 1 && operands[0].items.empty() && operands[1].items.empty() && in.vector_size == 1;
  const bool aligns = rule == kAnd && operands[2].kind == ptx::Operand::Kind::kInteger && operands[2].integer < 0;
  const bool copies = rule == kMove || rule == kAddressConversion || rule == kAddressMapping ||
                      (rule == kIntegerConversion && is_on_integers(in));
  if (is_scalar && (copies || aligns)) return anchor(1);
  if (rule == kAdd || rule == kOr) return anchor(1) + anchor(2);
  if (rule == kSubtract) return anchor(1) - anchor(2);
  if (rule == kSelect) return select(in.c, anchor(1), anchor(2));
  if (rule == kMultiplyAdd) return unknown_if_any(operands.subspan(1, 2)) + anchor(3);
  return unknown_if_any(operands.subspan(1));
}

}  // namespace

void propagate_undefined_bits(Shadows& shadows, const Operands& in, const Match& match) {
  using enum ShadowRule;
  const std::span operands(in.instruction.operands);
  if (!shadows.may_be_undefined(operands[0])) return;
  if (match.row->fit == Fit::kEachHalf && in.type.count == 2) return compute_halves(shadows, in);
  switch (match.row->shadow) {
    case kPacks:
      return pack_halves(shadows, in);
    case kMove:
    case kNot:
      return copy_bits(shadows, in);
    case kIntegerConversion:
      if (is_on_integers(in)) return move_bits(shadows, in, match, 1);
      break;
    case kShiftLeft:
    case kMovesBitsOfA:
      return move_bits(shadows, in, match, 1);
    case kMovesBitsOfAB:
    case kSelect:
      return move_bits(shadows, in, match, 2);
    case kAnd:
    case kOr:
      return mask_bits(shadows, in, match.row->shadow == kAnd);
    case kXor:
      return merge_bits(shadows, in, /*carries=*/false);
    case kSubtract:
      if (is_on_integers(in) && takes_back_term(in.routine, in.instruction)) return subtract_term(shadows, in);
      [[fallthrough]];
    case kAdd:
    case kNegate:
      if (is_on_integers(in)) return merge_bits(shadows, in, /*carries=*/true);
      break;
    case kMultiply:
    case kMultiplyAdd:
      if (is_on_integers(in)) return multiply(shadows, in);
      break;
    case kBallot: {
      const Value origin = shadows.origin(operands.subspan(1));
      return shadows.write(operands[0], (origin != 0).to(kU32) << lane_id(in.builder), origin | kComputed);
    }
    default:
      break;
  }
  shadows.write_whole(operands[0], as_computed(shadows.origin(operands.subspan(1))));
}

void propagate_anchor(Shadows& shadows, const Operands& in, ShadowRule rule) {
  const ptx::Operand& result = in.instruction.operands[0];
  if (shadows.may_be_anchored(result)) shadows.write_anchor(result, anchor_of_result(shadows, in, rule));
}

Value anchor_of_loaded(Value value) {
  if (value.width() != 64 || value.type().is_float()) return value.builder().u64(0);
  // Any value above 32 bits and inside the host's address space may be a pointer.
  return select((value.bits() >> 32) - 1 < (1 << (cpu::kAddressBits - 32)) - 1, value.bits() + kOnePointer, 0);
}

}  // namespace twinwarp::sim::check::instrument
