#include "lift/runtime/matrix_product.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "lift/runtime/dot_product.h"

namespace twinwarp::sim {
namespace {

using numerics::Number;
using ProductWords = std::array<std::uint32_t, sizeof(Product) / 4>;

// The collective's operands, after the words of the Product. C, A and B follow.
enum Slot : std::uint8_t { kBlock = sizeof(Product) / 4, kThread = kBlock + 2, kLine, kMetadata, kAddsC, kMatrices };

constexpr std::uint32_t kWholeWarp = ~0U;
constexpr unsigned kLongestSparseRow = 64;

std::uint64_t read_element(const LaneWords* words, unsigned lane, unsigned bits, unsigned index) {
  const LaneWords* word = words + index * bits / 32;
  if (bits == 64) return word[0][lane] | std::uint64_t{word[1][lane]} << 32;
  return word[0][lane] >> index * bits % 32 & ~0U >> (32 - bits);
}

// A word's elements must be written in order.
void write_element(LaneWords* words, unsigned lane, unsigned bits, unsigned index, std::uint64_t element) {
  LaneWords* word = words + index * bits / 32;
  const unsigned shift = index * bits % 32;
  word[0][lane] = (shift == 0 ? 0 : word[0][lane]) | static_cast<std::uint32_t>(element) << shift;
  if (bits == 64) word[1][lane] = element >> 32;
}

// In mma.m8n8k4, lanes 4q to 4q + 3 and those 16 further make rows 8q to 8q + 7.
Cell cell_of_quad_pair(const Fragment& fragment, bool transposed, unsigned lane, unsigned index) {
  const unsigned first = lane / 4 % 4 * 8 + lane / 16 * 4;
  if (fragment.element == Element::kF32) return {first + (lane & 1) + (index & 2), (index & 5) + (lane & 2)};
  return transposed ? Cell{first + index, lane % 4} : Cell{first + lane % 4, index};
}

void for_each_element(const Product& product, const Fragment& fragment, bool transposed, const auto& visit) {
  for (unsigned index = 0; index < fragment.count(); ++index) {
    const bool in_quad_pairs = product.unit == Unit::kQuadPairs;
    const Cell first = in_quad_pairs ? Cell{} : fragment.first_cell(index);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      Cell cell = {first.row + lane / 4, first.column + lane % 4 * fragment.run};
      if (in_quad_pairs) cell = cell_of_quad_pair(fragment, transposed, lane, index);
      visit(lane, index, fragment.is_transposed ? Cell{cell.column, cell.row} : cell);
    }
  }
}

// A wgmma matrix in shared memory, made of rows of `width` bytes in groups of eight.
struct Descriptor {
  explicit Descriptor(std::uint64_t bits)
      : start(field(bits)),
        leading(field(bits >> 16)),
        stride(field(bits >> 32)),
        phase(bits >> 49 & 7),
        width(bits >> 62 == 0 ? 16 : 256 >> (bits >> 62)) {}

  static unsigned field(std::uint64_t bits) { return (bits & 0x3fff) << 4; }

  // Of a byte in a line, which runs along k, or if transposed across it.
  unsigned address(unsigned line, unsigned byte, bool transposed) const {
    const bool swapped = transposed && width == 16;
    const unsigned plain = start + line % 8 * width + line / 8 * (swapped ? leading : stride) +
                           byte / width * (swapped ? stride : leading) + byte % width;
    return plain ^ ((plain / 128 - phase) * 16 & (width - 16));
  }

  unsigned start, leading, stride, phase, width;
};

// A failure does not unwind, so the buffers outlive the call.
struct Buffers {
  std::vector<Number> a, b;
  std::vector<std::uint64_t> sums;
};

class Multiplication {
 public:
  Multiplication(const LaneWords* operands, unsigned lane)
      : operands_(operands),
        block_(reinterpret_cast<const BlockContext*>(read_element(operands + kBlock, lane, 64, 0))),
        thread_(operands[kThread][lane]),
        line_(operands[kLine][lane]) {
    ProductWords words;
    for (unsigned i = 0; i < words.size(); ++i) words[i] = operands[i][lane];
    product_ = std::bit_cast<Product>(words);
  }

  void run(std::uint32_t members, Buffers& buffers, LaneWords* results) const {
    const auto is_here = [&](std::uint32_t line) { return line == line_; };
    if (members != kWholeWarp || !std::ranges::all_of(operands_[kLine], is_here))
      refuse("that only part of a warp runs");
    read_matrices(buffers);
    accumulate(buffers);
    const Fragment d = product_.fragment_of_sums(product_.d);
    for_each_element(product_, d, false, [&](unsigned lane, unsigned index, Cell cell) {
      write_element(results, lane, type_of(d.element).bits, index, buffers.sums[cell.row * product_.n + cell.column]);
    });
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    char text[128];
    const char* end = fmt::format_to_n(text, sizeof text, "a matrix product at PTX line {} {}", line_, why).out;
    fail(block_, thread_, Code::kIllegalInstruction, {text, end});
  }

  void read_matrices(Buffers& buffers) const {
    const Fragment a = product_.fragment_a(), b = product_.fragment_b(), c = product_.fragment_of_sums(product_.c);
    const LaneWords* words = operands_ + kMatrices;
    buffers.sums.resize(c.rows * c.columns);
    for_each_element(product_, c, false, [&](unsigned lane, unsigned index, Cell cell) {
      buffers.sums[cell.row * product_.n + cell.column] =
          operands_[kAddsC][lane] != 0 ? read_element(words, lane, type_of(c.element).bits, index) : 0;
    });
    words += c.words();
    if (product_.has(Product::kSharedA)) {
      read_shared(a, words, thread_ / kWarpSize % 4 * a.rows, product_.has(Product::kTransposedA), buffers.a);
      words += 2;
    } else {
      read_registers(a, words, product_.has(Product::kTransposedA), buffers.a);
      words += a.words();
    }
    if (product_.unit == Unit::kWgmma) {
      read_shared(b, words, 0, product_.has(Product::kTransposedB), buffers.b);
    } else {
      read_registers(b, words, product_.has(Product::kTransposedB), buffers.b);
    }
    if (product_.has(Product::kNegate)) {
      for (Number& number : buffers.a) number.value = -number.value;
    }
  }

  void read_registers(const Fragment& fragment, const LaneWords* words, bool transposed,
                      std::vector<Number>& to) const {
    to.resize(fragment.rows * fragment.columns);
    for_each_element(product_, fragment, transposed, [&](unsigned lane, unsigned index, Cell cell) {
      to[cell.row * fragment.columns + cell.column] =
          decode(fragment.element, read_element(words, lane, type_of(fragment.element).bits, index));
    });
  }

  void read_shared(const Fragment& matrix, const LaneWords* words, unsigned first_row, bool transposed,
                   std::vector<Number>& to) const {
    constexpr unsigned kChunk = 16;
    const Descriptor descriptor(read_element(words, 0, 64, 0));
    const unsigned bits = type_of(matrix.element).bits, in_chunk = 8 * kChunk / bits;
    to.resize(matrix.rows * matrix.columns);
    for (unsigned row = 0; row < matrix.rows; row += transposed ? in_chunk : 1) {
      for (unsigned k = 0; k < matrix.columns; k += transposed ? 1 : in_chunk) {
        const unsigned address = transposed ? descriptor.address(k, (first_row + row) * bits / 8, true)
                                            : descriptor.address(first_row + row, k * bits / 8, false);
        std::uint32_t chunk[kChunk / 4];
        std::memcpy(chunk, resolve(block_, thread_, Space::kShared, address, kChunk), kChunk);
        for (unsigned i = 0; i < in_chunk; ++i) {
          to[row * matrix.columns + k + i * (transposed ? matrix.columns : 1)] =
              decode(matrix.element, chunk[i * bits / 32] >> i * bits % 32 & ~0U >> (32 - bits));
        }
      }
    }
  }

  // The k of an element of a sparse A. A nibble of metadata places two units among four; a unit is 16 bits of the wider
  // types, and 8 of the others.
  unsigned depth_of(unsigned row, unsigned column) const {
    const unsigned bits = type_of(product_.a).bits, unit_bits = bits >= 16 ? 16 : 8;
    const unsigned unit = column * bits / unit_bits, lanes = product_.stored_k() * bits / unit_bits / 8;
    const unsigned first_lane = row % 8 * 4 + product_.selector * lanes;
    const std::uint32_t indices = bits >= 16
                                      ? operands_[kMetadata][first_lane + unit / 8] >> (row / 8 * 16 + unit % 8 * 2)
                                      : operands_[kMetadata][first_lane + unit / 16 * 2 + row / 8] >> unit % 16 * 2;
    return ((unit / 2 * 4 + (indices & 3)) * unit_bits + column * bits % unit_bits) / bits;
  }

  void accumulate(Buffers& buffers) const {
    const DotProduct dot = dot_product_of(product_);
    const unsigned count = product_.stored_k();
    const bool is_sparse = product_.has(Product::kSparse);
    unsigned depths[kLongestSparseRow];
    Number chosen[kLongestSparseRow];
    for (unsigned row = 0; row < product_.m * product_.groups(); ++row) {
      for (unsigned i = 0; is_sparse && i < count; ++i) depths[i] = depth_of(row, i);
      for (unsigned column = 0; column < product_.n; ++column) {
        const Number* b = &buffers.b[(row / product_.m * product_.n + column) * product_.k];
        for (unsigned i = 0; is_sparse && i < count; ++i) chosen[i] = b[depths[i]];
        std::uint64_t& sum = buffers.sums[row * product_.n + column];
        sum = dot(product_, {&buffers.a[row * count], count}, {is_sparse ? chosen : b, count}, sum);
      }
    }
  }

  const LaneWords* operands_;
  const BlockContext* block_;
  std::uint32_t thread_, line_;
  Product product_;
};

void multiply(std::uint32_t members, const LaneWords* operands, LaneWords* results) {
  thread_local Buffers buffers;
  Multiplication(operands, std::countr_zero(members)).run(members, buffers, results);
}

}  // namespace

Values multiply_matrices(Builder& builder, const Product& product, const ProductInputs& inputs, unsigned line) {
  Values operands;
  const auto append = [&](const Values& words) { operands.insert(operands.end(), words.begin(), words.end()); };
  for (const std::uint32_t word : std::bit_cast<ProductWords>(product)) operands.push_back(builder.u32(word));
  append(split(builder.block().to(kU64), 2));
  append({builder.thread_index(), builder.u32(line), inputs.metadata.exists() ? inputs.metadata : builder.u32(0),
          inputs.adds_c.exists() ? inputs.adds_c.to(kU32) : builder.u32(1)});
  for (const Values* matrix : {&inputs.c, &inputs.a, &inputs.b}) append(*matrix);
  return builder.collective({"multiply_matrices", multiply, product.fragment_of_sums(product.d).words()},
                            builder.u32(kWholeWarp), operands, line);
}

}  // namespace twinwarp::sim
