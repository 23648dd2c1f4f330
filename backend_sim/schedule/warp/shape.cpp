#include "backend_sim/schedule/warp/shape.h"

#include <llvm/ADT/APInt.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <bit>
#include <functional>

namespace twinwarp::sim::schedule::warp {
namespace {

std::uint64_t low_mask(unsigned bits) { return llvm::maskTrailingOnes<std::uint64_t>(bits); }

Shape with_known(Shape shape, unsigned known_bits, std::uint64_t value) {
  shape.known_bits = known_bits;
  shape.low_bits = value & low_mask(known_bits);
  return shape;
}

unsigned trailing_zeros(const Shape& shape) {
  return std::min<unsigned>(shape.known_bits, std::countr_zero(shape.low_bits));
}

// The rules for integers of one size.
class Rules {
 public:
  Rules(unsigned bits, unsigned width) : bits_(bits), width_(width) {}

  bool is_constant(const Shape& a) const { return a.is_uniform() && a.known_bits == bits_; }

  Shape add(const Shape& a, const Shape& b) const {
    if (a.wrap && b.wrap) return Shape::varying();
    Shape sum = affine([&](unsigned lane) { return offset(a, lane) + offset(b, lane); });
    return wrapped(with_known(sum, std::min(a.known_bits, b.known_bits), a.low_bits + b.low_bits),
                   a.wrap ? a.wrap : b.wrap);
  }

  Shape subtract(const Shape& a, const Shape& b) const { return add(a, multiply(b, Shape::constant(~0ULL, bits_))); }

  Shape multiply(const Shape& a, const Shape& b) const {
    if (!b.is_uniform()) return a.is_uniform() ? multiply(b, a) : Shape::varying();
    if (!a.is_uniform() && !is_constant(b)) return Shape::varying();
    const unsigned known = std::min({bits_, a.known_bits + trailing_zeros(b), b.known_bits + trailing_zeros(a)});
    std::optional<Wrap> wrap = a.wrap;
    if (wrap) wrap->step = static_cast<std::int64_t>(static_cast<std::uint64_t>(wrap->step) * b.low_bits);
    const Shape product = affine([&](unsigned lane) { return offset(a, lane) * b.low_bits; });
    return wrapped(with_known(product, known, a.low_bits * b.low_bits), wrap);
  }

  // `and`, `or` or `xor` with a constant.
  template <class Operation>
  Shape bitwise(const Shape& a, std::uint64_t constant, Operation apply) const {
    const std::uint64_t low = low_mask(a.known_bits);
    const std::uint64_t high = low_mask(bits_) & ~low;
    const auto low_result = [&](unsigned lane) { return apply(low_sum(a, lane), constant) & low; };
    const std::uint64_t depends = (apply(~0ULL, constant) ^ apply(0ULL, constant)) & low_mask(bits_);
    const std::uint64_t base = apply(a.low_bits, constant);
    const auto low_offset = [&](unsigned lane) { return low_result(lane) - low_result(0); };

    if ((depends & high) == 0) return a.wrap ? Shape::varying() : with_known(affine(low_offset), bits_, base);
    const unsigned known = std::max<unsigned>(a.known_bits, std::countr_zero(depends));
    if (stays_in_low_bits(a, a.known_bits)) return with_known(affine(low_offset), known, base);
    if ((apply(high, constant) & high) != high || (apply(0ULL, constant) & high) != 0 || a.wrap)
      return Shape::varying();
    const auto carried = [&](unsigned lane) { return (low_sum(a, lane) & ~low) + low_offset(lane); };
    return with_known(affine(carried), known, base);
  }

  Shape shift_right(const Shape& a, unsigned count, bool is_signed) const {
    const unsigned known = std::min(a.known_bits, bits_ - (is_signed ? 1 : 0));
    if (!stays_in_low_bits(a, known)) return Shape::varying();
    const auto low = [&](unsigned lane) { return (low_sum(a, lane) & low_mask(known)) >> count; };
    const Shape result = affine([&](unsigned lane) { return low(lane) - low(0); });
    return with_known(result, known == bits_ ? bits_ : known - std::min(known, count), low(0));
  }

  Shape truncate(const Shape& a) const {
    if (a.wrap && bits_ > 32) return Shape::varying();
    return with_known(affine([&](unsigned lane) { return offset(a, lane); }), std::min(a.known_bits, bits_),
                      a.low_bits);
  }

  Shape extend(const Shape& a, unsigned from, bool is_signed) const {
    Shape result = a;
    if (a.known_bits == from) {
      result = with_known(a, bits_, is_signed ? llvm::SignExtend64(a.low_bits, from) : a.low_bits);
    }
    if (stays_in_low_bits(a, std::min(a.known_bits, from - (is_signed ? 1 : 0)))) return result;

    const auto [min, max] = std::minmax_element(a.offsets.begin(), a.offsets.end());
    if (from != 32 || bits_ != 64 || (*min < 0 && *max > 0)) return Shape::varying();
    const std::int64_t direction = *max > 0 ? 1 : -1;
    Wrap wrap{a.offsets, -direction * (std::int64_t{1} << 32)};
    for (std::int64_t& distance : wrap.distances) distance *= direction;
    return wrapped(with_known(a, a.known_bits, a.low_bits), wrap);
  }

  // If the lanes share their high bits, the comparison is uniform when their low bits all compare the same way.
  Shape compare(const Shape& a, const Shape& b, llvm::CmpInst::Predicate predicate) const {
    const unsigned known = std::min({a.known_bits, b.known_bits, bits_ - 1});
    if (!stays_in_low_bits(a, known) || !stays_in_low_bits(b, known)) return Shape::varying();
    const auto holds = [&](unsigned lane) {
      const auto low = [&](const Shape& side) { return llvm::APInt(64, low_sum(side, lane) & low_mask(known)); };
      return llvm::ICmpInst::compare(low(a), low(b), predicate);
    };
    for (unsigned lane = 1; lane < width_; ++lane) {
      if (holds(lane) != holds(0)) return Shape::varying();
    }
    return Shape::uniform();
  }

 private:
  static std::uint64_t offset(const Shape& a, unsigned lane) { return static_cast<std::uint64_t>(a.offset(lane)); }
  static std::uint64_t low_sum(const Shape& a, unsigned lane) { return a.low_bits + offset(a, lane); }

  // Whether no lane's offset carries out of the base's low `bits` bits, or borrows from above them.
  static bool stays_in_low_bits(const Shape& a, unsigned bits) {
    const std::uint64_t low = a.low_bits & low_mask(bits);
    return !a.wrap && llvm::all_of(a.offsets, [&](std::int64_t offset) {
      const auto step = static_cast<std::uint64_t>(offset);
      return offset < 0 ? -step <= low : step <= low_mask(bits) - low;
    });
  }

  static Shape wrapped(Shape shape, std::optional<Wrap> wrap) {
    if (wrap && shape.offsets.empty()) return Shape::varying();
    shape.wrap = std::move(wrap);
    return shape;
  }

  Shape affine(const std::function<std::uint64_t(unsigned)>& offset_of) const {
    Shape shape = Shape::uniform();
    for (unsigned lane = 0; lane < width_; ++lane) shape.offsets.push_back(llvm::SignExtend64(offset_of(lane), bits_));
    if (llvm::all_equal(shape.offsets)) shape.offsets.clear();
    return shape;
  }

  unsigned bits_;
  unsigned width_;
};

bool is_tracked(const llvm::Type* type) {
  return type->isIntegerTy() && type->getIntegerBitWidth() > 1 && type->getIntegerBitWidth() <= 64;
}

Shape shape_of_binary(unsigned opcode, const Shape& a, const Shape& b, unsigned bits, unsigned width) {
  const Rules rules(bits, width);
  if (opcode == llvm::Instruction::Add) return rules.add(a, b);
  if (opcode == llvm::Instruction::Sub) return rules.subtract(a, b);
  if (opcode == llvm::Instruction::Mul) return rules.multiply(a, b);
  if (!rules.is_constant(b)) {
    const bool can_swap = llvm::Instruction::isCommutative(opcode) && rules.is_constant(a);
    return can_swap ? shape_of_binary(opcode, b, a, bits, width) : Shape::varying();
  }

  const std::uint64_t constant = b.low_bits;
  if (llvm::Instruction::isShift(opcode) && constant >= bits) return Shape::varying();
  const bool is_power = std::has_single_bit(constant);
  switch (opcode) {
    case llvm::Instruction::And:
      return rules.bitwise(a, constant, std::bit_and<std::uint64_t>());
    case llvm::Instruction::Or:
      return rules.bitwise(a, constant, std::bit_or<std::uint64_t>());
    case llvm::Instruction::Xor:
      return rules.bitwise(a, constant, std::bit_xor<std::uint64_t>());
    case llvm::Instruction::Shl:
      return rules.multiply(a, Shape::constant(std::uint64_t{1} << constant, bits));
    case llvm::Instruction::LShr:
    case llvm::Instruction::AShr:
      return rules.shift_right(a, constant, opcode == llvm::Instruction::AShr);
    case llvm::Instruction::UDiv:
      return is_power ? rules.shift_right(a, std::countr_zero(constant), false) : Shape::varying();
    case llvm::Instruction::URem:
      return is_power ? rules.bitwise(a, constant - 1, std::bit_and<std::uint64_t>()) : Shape::varying();
    default:
      return Shape::varying();
  }
}

Shape shape_by_rule(const llvm::Instruction& operation, const std::vector<const Shape*>& operands, unsigned width) {
  if (llvm::isa<llvm::SelectInst>(operation)) {
    const bool is_simple = operands[0]->is_uniform() && !operands[1]->wrap && !operands[2]->wrap;
    return is_simple ? merge(*operands[1], *operands[2]) : Shape::varying();
  }
  if (operands.empty() || !is_tracked(operation.getOperand(0)->getType())) return Shape::varying();
  const unsigned from = operation.getOperand(0)->getType()->getIntegerBitWidth();
  if (const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&operation)) {
    return Rules(from, width).compare(*operands[0], *operands[1], comparison->getPredicate());
  }
  if (!is_tracked(operation.getType())) return Shape::varying();
  const unsigned bits = operation.getType()->getIntegerBitWidth();
  if (operation.isBinaryOp()) return shape_of_binary(operation.getOpcode(), *operands[0], *operands[1], bits, width);
  if (llvm::isa<llvm::TruncInst>(operation)) return Rules(bits, width).truncate(*operands[0]);
  if (llvm::isa<llvm::SExtInst, llvm::ZExtInst>(operation)) {
    return Rules(bits, width).extend(*operands[0], from, llvm::isa<llvm::SExtInst>(operation));
  }
  return Shape::varying();
}

}  // namespace

Shape Shape::constant(std::uint64_t value, unsigned bits) { return with_known(uniform(), bits, value); }

Shape merge(const Shape& a, const Shape& b) {
  if (a.kind == Shape::Kind::kUnseen) return b;
  if (b.kind == Shape::Kind::kUnseen) return a;
  if (!a.is_affine() || !b.is_affine() || a.offsets != b.offsets) return Shape::varying();
  if (a.wrap && b.wrap && a.wrap != b.wrap) return Shape::varying();
  const unsigned agreeing = std::countr_zero(a.low_bits ^ b.low_bits);
  return with_known(a.wrap ? a : b, std::min({a.known_bits, b.known_bits, agreeing}), a.low_bits);
}

Shape shape_of_operation(const llvm::Instruction& operation, const std::vector<const Shape*>& operands,
                         unsigned width) {
  const Shape shape = shape_by_rule(operation, operands, width);
  const bool all_uniform = llvm::all_of(operands, [](const Shape* operand) { return operand->is_uniform(); });
  return all_uniform && !shape.is_uniform() ? Shape::uniform() : shape;
}

Axis::Axis(Dim3 block, unsigned axis) {
  const std::uint32_t sizes[] = {block.x, block.y, block.z};
  divisor = 1;
  for (unsigned i = 0; i < axis; ++i) divisor *= sizes[i];
  modulus = sizes[axis] > 1 && std::uint64_t{divisor} * sizes[axis] == block.volume() ? 0 : sizes[axis];
}

// Enumerates the block's strands, which is simpler than a case analysis of its shape.
Shape shape_of_axis(Axis axis, std::uint32_t threads, unsigned width) {
  const auto coordinate = [&](std::uint32_t thread) -> std::int64_t {
    return axis.modulus ? thread / axis.divisor % axis.modulus : thread / axis.divisor;
  };
  Shape first = Shape::constant(0, 32);
  for (unsigned lane = 0; lane < width; ++lane) first.offsets.push_back(coordinate(lane));
  if (llvm::all_equal(first.offsets)) first.offsets.clear();

  Shape shape = first;
  for (std::uint32_t thread = 0; thread < threads; ++thread) {
    const std::int64_t base = coordinate(thread - thread % width);
    if (coordinate(thread) != base + first.offset(thread % width)) return Shape::varying();
    if (thread % width == 0) shape = merge(shape, with_known(first, 32, base));
  }
  return shape;
}

}  // namespace twinwarp::sim::schedule::warp
