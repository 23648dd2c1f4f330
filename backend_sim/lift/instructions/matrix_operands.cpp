#include "backend_sim/lift/instructions/matrix_operands.h"

#include <fmt/core.h>

#include <charconv>

#include <bit>
#include "backend_sim/abi/matrix_calls.h"
#include "backend_sim/lift/operands.h"

namespace twinwarp::sim::lift::instructions {
namespace {

const std::vector<ptx::Operand>& registers_of(const Operands& in, std::size_t operand, std::size_t count) {
  const ptx::Operand& vector = in.instruction.operands[operand];
  if (vector.kind != ptx::Operand::Kind::kVector || vector.items.size() != count) {
    throw Refusal(fmt::format("operand {} must be {} registers in braces", operand + 1, count));
  }
  return vector.items;
}

Scalar register_type(const tensor::Fragment& fragment) {
  return fragment.element == tensor::Element::kF64 ? kU64 : kU32;
}

std::uint16_t size_after(std::string_view shape, char letter) {
  std::uint16_t size = 0;
  std::from_chars(shape.data() + shape.find(letter) + 1, shape.data() + shape.size(), size);
  return size;
}

}  // namespace

std::vector<tensor::Element> element_types(const Operands& in) {
  std::vector<tensor::Element> elements;
  for (const std::string_view modifier : in.instruction.modifiers) {
    const tensor::ElementInfo* type = std::ranges::find(tensor::kElements, modifier, &tensor::ElementInfo::name);
    if (type != std::end(tensor::kElements)) elements.push_back(static_cast<tensor::Element>(type - tensor::kElements));
  }
  return elements;
}

tensor::Mma shape_of(const Operands& in, tensor::MmaKind kind) {
  static constexpr struct {
    std::string_view name;
    numerics::Rounding rounding;
  } kRoundings[] = {
      {"rz", numerics::Rounding::kTowardZero}, {"rm", numerics::Rounding::kDown}, {"rp", numerics::Rounding::kUp}};
  const std::string_view shape = *std::ranges::find_if(in.instruction.modifiers, [](std::string_view each) {
    return each.starts_with('m') && !each.starts_with("mma");
  });
  tensor::Mma mma{.m = size_after(shape, 'm'), .n = size_after(shape, 'n'), .k = size_after(shape, 'k'), .kind = kind};
  if (in.has("sp") || in.has("sp::ordered_metadata")) mma.flags |= tensor::Mma::kSparse;
  if (in.has("satfinite")) mma.flags |= tensor::Mma::kSaturate;
  if (in.has("xor")) mma.flags |= tensor::Mma::kXor;
  if (const auto* row = in.find(kRoundings)) mma.rounding = static_cast<std::uint16_t>(row->rounding);
  return mma;
}

void set_types(tensor::Mma& mma, tensor::Element d, tensor::Element a, tensor::Element b, tensor::Element c) {
  const auto is_sum = [](tensor::Element element) {
    return element == tensor::Element::kF16 || element >= tensor::Element::kF32;
  };
  if (!is_sum(d) || !is_sum(c)) throw Refusal("the types are out of order");
  mma.d = d;
  mma.a = a;
  mma.b = b;
  mma.c = c;
}

void set_selector(tensor::Mma& mma, const Operands& in, std::size_t operand) {
  // Each group of four lanes holds the metadata of two rows: 2 bits for each unit of 8 or 16 bits.
  const unsigned bits = type_of(mma.a).bits;
  const unsigned choices = 32 * (bits >= 16 ? 16 : 8) / (mma.stored_k() * bits);
  const std::int64_t selector = read_constant(in, operand);
  if (selector < 0 || selector >= choices)
    throw Refusal(fmt::format("the sparsity selector must be below {}", choices));
  mma.selector = selector;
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

Values read_fragment(const Operands& in, std::size_t operand, const tensor::Fragment& fragment) {
  const Scalar type = register_type(fragment);
  Values words = read_words(in, operand, fragment.copies * fragment.words() * 32 / type.bits, type);
  words.resize(fragment.words());
  return words;
}

void write_fragment(const Operands& in, std::size_t operand, const tensor::Fragment& fragment, const Values& words) {
  Values all;
  for (unsigned copy = 0; copy < fragment.copies; ++copy) all.insert(all.end(), words.begin(), words.end());
  write_words(in, operand, all, register_type(fragment));
}

Values multiply_matrices(Builder& builder, const tensor::Mma& mma, const MmaInputs& inputs, unsigned line) {
  Values operands;
  const auto append = [&](const Values& words) { operands.insert(operands.end(), words.begin(), words.end()); };
  for (const Values* matrix : {&inputs.c, &inputs.a, &inputs.b}) append(*matrix);
  if (mma.has(tensor::Mma::kSparse)) operands.push_back(inputs.metadata);
  if (inputs.adds_c.exists()) operands.push_back(inputs.adds_c.to(kU32));
  return builder.matrix({"multiply_matrices", builtins::multiply_matrices, mma.accumulator_fragment(mma.d).words()},
                        std::bit_cast<MatrixConstants>(mma), operands, line);
}

}  // namespace twinwarp::sim::lift::instructions
