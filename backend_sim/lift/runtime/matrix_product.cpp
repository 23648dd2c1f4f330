#include "backend_sim/lift/runtime/matrix_product.h"

#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <vector>

#include "backend_sim/lift/runtime/dense_product.h"
#include "backend_sim/lift/runtime/fragment_map.h"

namespace twinwarp::sim {
namespace {

using ProductWords = std::array<std::uint32_t, sizeof(Product) / 4>;

// The collective's operands, after the words of the Product. C, A and B follow.
enum Slot : std::uint8_t { kBlock = sizeof(Product) / 4, kThread = kBlock + 2, kLine, kMetadata, kAddsC, kMatrices };

constexpr std::uint32_t kWholeWarp = ~0U;

std::uint64_t read_pair(const LaneWords* words, unsigned lane) {
  return words[0][lane] | std::uint64_t{words[1][lane]} << 32;
}

bool is_in_every_lane(const LaneWords& words, std::uint32_t value) {
  std::uint32_t differences = 0;
  for (const std::uint32_t word : words) differences |= word ^ value;
  return differences == 0;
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
                           (byte >> std::countr_zero(width)) * (swapped ? stride : leading) + (byte & (width - 1));
    return plain ^ ((plain / 128 - phase) * 16 & (width - 16));
  }

  unsigned start, leading, stride, phase, width;
};

// What a worker keeps for each kind of product. A failure does not unwind, so the buffers outlive the call.
template <class Word>
struct Workspace {
  explicit Workspace(const Product& kind)
      : product(kind),
        rows(padded_rows(kind)),
        map_a(kind, kind.fragment_a(), kind.has(Product::kTransposedA), {1, rows}),
        map_b(kind, kind.fragment_b(), kind.has(Product::kTransposedB), {kind.k, 1}),
        map_c(kind, kind.fragment_of_sums(kind.c), false, {1, rows}),
        map_d(kind, kind.fragment_of_sums(kind.d), false, {1, rows}),
        a(rows * kind.stored_k()),
        b(kind.groups() * kind.n * kind.k + kBandRows),
        c(rows * kind.n),
        d(c.size()),
        depths(a.size()) {}

  static Workspace& of(const Product& product) {
    thread_local std::vector<std::unique_ptr<Workspace>> all;
    for (const auto& known : all) {
      if (known->product == product) return *known;
    }
    return *all.emplace_back(std::make_unique<Workspace>(product));
  }

  Product product;
  unsigned rows;
  FragmentMap map_a, map_b, map_c, map_d;
  std::vector<Word> a, b, c, d;
  std::vector<std::uint8_t> depths;
  numerics::Vectors vectors = numerics::widest_vectors();
};

class Multiplication {
 public:
  Multiplication(const LaneWords* operands, unsigned lane)
      : operands_(operands),
        block_(reinterpret_cast<const BlockContext*>(read_pair(operands + kBlock, lane))),
        thread_(operands[kThread][lane]),
        line_(operands[kLine][lane]) {
    ProductWords words;
    for (unsigned i = 0; i < words.size(); ++i) words[i] = operands[i][lane];
    product_ = std::bit_cast<Product>(words);
  }

  void run(std::uint32_t members, LaneWords* results) const {
    if (members != kWholeWarp || !is_in_every_lane(operands_[kLine], line_))
      fail(block_, thread_, Code::kIllegalInstruction, "a matrix product that only part of a warp runs");
    if (product_.d == Element::kF64) return run_in(Workspace<std::uint64_t>::of(product_), results);
    run_in(Workspace<std::uint32_t>::of(product_), results);
  }

 private:
  template <class Word>
  void run_in(Workspace<Word>& space, LaneWords* results) const {
    read_matrices(space);
    const Matrices<Word> matrices = {space.a.data(), space.b.data(), space.c.data(), space.d.data(),
                                     space.depths.data()};
    if (!multiply_by_bands(product_, matrices, space.vectors)) multiply_by_elements(product_, matrices);
    space.map_d.pack(matrices.d, results);
  }

  template <class Word>
  void read_matrices(Workspace<Word>& space) const {
    const LaneWords* words = operands_ + kMatrices;
    words = space.map_c.unpack(words, space.c.data());
    if (!is_in_every_lane(operands_[kAddsC], 1)) space.map_c.clear_unless(operands_[kAddsC], space.c.data());
    if (product_.has(Product::kSharedA)) {
      read_shared(product_.fragment_a(), words, thread_ / kWarpSize % 4 * product_.m,
                  product_.has(Product::kTransposedA), {1, space.rows}, space.a.data());
      words += 2;
    } else {
      words = space.map_a.unpack(words, space.a.data());
    }
    if (product_.unit == Unit::kWgmma) {
      read_shared(product_.fragment_b(), words, 0, product_.has(Product::kTransposedB), {product_.k, 1},
                  space.b.data());
    } else {
      space.map_b.unpack(words, space.b.data());
    }
    for (unsigned row = 0; product_.has(Product::kSparse) && row < product_.m; ++row) {
      for (unsigned i = 0; i < product_.stored_k(); ++i) space.depths[i * space.rows + row] = depth_of(row, i);
    }
  }

  void read_shared(const Fragment& matrix, const LaneWords* words, unsigned first_row, bool transposed, Strides strides,
                   auto* to) const {
    constexpr unsigned kChunk = 16;
    const Descriptor descriptor(read_pair(words, 0));
    const unsigned bits = type_of(matrix.element).bits, in_chunk = 8 * kChunk / bits;
    const unsigned step = transposed ? strides.row : strides.column;
    for (unsigned row = 0; row < matrix.rows; row += transposed ? in_chunk : 1) {
      for (unsigned k = 0; k < matrix.columns; k += transposed ? 1 : in_chunk) {
        const unsigned address = transposed ? descriptor.address(k, (first_row + row) * bits / 8, true)
                                            : descriptor.address(first_row + row, k * bits / 8, false);
        std::uint32_t chunk[kChunk / 4];
        std::memcpy(chunk, resolve(block_, thread_, Space::kShared, address, kChunk), kChunk);
        auto* first = to + strides.offset_of({row, k});
        for (unsigned i = 0; i < in_chunk; ++i)
          first[i * step] = chunk[i * bits / 32] >> i * bits % 32 & ~0U >> (32 - bits);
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

  const LaneWords* operands_;
  const BlockContext* block_;
  std::uint32_t thread_, line_;
  Product product_;
};

void multiply(std::uint32_t members, const LaneWords* operands, LaneWords* results) {
  Multiplication(operands, std::countr_zero(members)).run(members, results);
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
