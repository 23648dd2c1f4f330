#include "backend_sim/lift/instructions/matrix_operands.h"

#include <fmt/core.h>

#include <charconv>

#include "backend_sim/lift/operands.h"

namespace twinwarp::sim {
namespace {

const std::vector<ptx::Operand>& registers_of(const Operands& in, std::size_t operand, std::size_t count) {
  const ptx::Operand& vector = in.instruction.operands[operand];
  if (vector.kind != ptx::Operand::Kind::kVector || vector.items.size() != count) {
    throw Refusal(fmt::format("operand {} must be {} registers in braces", operand + 1, count));
  }
  return vector.items;
}

Scalar register_type(const Fragment& fragment) { return fragment.element == Element::kF64 ? kU64 : kU32; }

std::uint16_t size_after(std::string_view shape, char letter) {
  std::uint16_t size = 0;
  std::from_chars(shape.data() + shape.find(letter) + 1, shape.data() + shape.size(), size);
  return size;
}

}  // namespace

std::vector<Element> element_types(const Operands& in) {
  std::vector<Element> elements;
  for (const std::string_view modifier : in.instruction.modifiers) {
    const ElementType* type = std::ranges::find(kElementTypes, modifier, &ElementType::name);
    if (type != std::end(kElementTypes)) elements.push_back(static_cast<Element>(type - kElementTypes));
  }
  return elements;
}

Product shape_of(const Operands& in, Unit unit) {
  static constexpr struct {
    std::string_view name;
    numerics::Rounding rounding;
  } kRoundings[] = {
      {"rz", numerics::Rounding::kTowardZero}, {"rm", numerics::Rounding::kDown}, {"rp", numerics::Rounding::kUp}};
  const std::string_view shape = *std::ranges::find_if(in.instruction.modifiers, [](std::string_view each) {
    return each.starts_with('m') && !each.starts_with("mma");
  });
  Product product{.m = size_after(shape, 'm'), .n = size_after(shape, 'n'), .k = size_after(shape, 'k'), .unit = unit};
  if (in.has("sp") || in.has("sp::ordered_metadata")) product.flags |= Product::kSparse;
  if (in.has("satfinite")) product.flags |= Product::kSaturate;
  if (in.has("xor")) product.flags |= Product::kXor;
  if (const auto* row = in.find(kRoundings)) product.rounding = static_cast<std::uint16_t>(row->rounding);
  return product;
}

void set_types(Product& product, Element d, Element a, Element b, Element c) {
  const auto is_sum = [](Element element) { return element == Element::kF16 || element >= Element::kF32; };
  if (!is_sum(d) || !is_sum(c)) throw Refusal("the types are out of order");
  product.d = d;
  product.a = a;
  product.b = b;
  product.c = c;
}

void set_selector(Product& product, const Operands& in, std::size_t operand) {
  // Each four lanes hold the metadata of two rows: 2 bits for each unit of 8 or 16.
  const unsigned bits = type_of(product.a).bits;
  const unsigned choices = 32 * (bits >= 16 ? 16 : 8) / (product.stored_k() * bits);
  const std::int64_t selector = read_constant(in, operand);
  if (selector < 0 || selector >= choices)
    throw Refusal(fmt::format("the sparsity selector must be below {}", choices));
  product.selector = selector;
}

std::int64_t read_constant(const Operands& in, std::size_t operand) {
  const ptx::Operand& constant = in.instruction.operands[operand];
  if (constant.kind != ptx::Operand::Kind::kInteger)
    throw Refusal(fmt::format("operand {} must be a constant", operand + 1));
  return constant.integer;
}

Values read_words(const Operands& in, std::size_t operand, unsigned registers, Scalar type) {
  Values words;
  for (const ptx::Operand& item : registers_of(in, operand, registers)) {
    const Value value = read_operand(in.routine, item, type);
    for (const Value word : type == kU32 ? Values{value} : split(value, 2)) words.push_back(word);
  }
  return words;
}

void write_words(const Operands& in, std::size_t operand, const Values& words, Scalar type) {
  const auto& items = registers_of(in, operand, words.size() * 32 / type.bits);
  for (std::size_t i = 0; i < items.size(); ++i) {
    write_operand(in.routine, items[i], type == kU32 ? words[i] : join({words[2 * i], words[2 * i + 1]}));
  }
}

Values read_fragment(const Operands& in, std::size_t operand, const Fragment& fragment) {
  const Scalar type = register_type(fragment);
  Values words = read_words(in, operand, fragment.copies * fragment.words() * 32 / type.bits, type);
  words.resize(fragment.words());
  return words;
}

void write_fragment(const Operands& in, std::size_t operand, const Fragment& fragment, const Values& words) {
  Values all;
  for (unsigned copy = 0; copy < fragment.copies; ++copy) all.insert(all.end(), words.begin(), words.end());
  write_words(in, operand, all, register_type(fragment));
}

}  // namespace twinwarp::sim
