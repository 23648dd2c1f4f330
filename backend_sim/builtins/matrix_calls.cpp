
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <vector>

#include "backend_sim/abi/matrix_calls.h"
#include "backend_sim/tensor/dense_product.h"
#include "backend_sim/tensor/fragment_map.h"

namespace twinwarp::sim::builtins {
namespace {

static_assert(sizeof(tensor::MmaWords) == kMmaBlock * sizeof(std::uint32_t));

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
struct MatrixDescriptor {
  explicit MatrixDescriptor(std::uint64_t bits)
      : start(field(bits)),
        leading(field(bits >> 16)),
        stride(field(bits >> 32)),
        phase(bits >> 49 & 7),
        width(bits >> 62 == 0 ? 16 : 256 >> (bits >> 62)) {}

  static unsigned field(std::uint64_t bits) { return (bits & 0x3fff) << 4; }

  // The address of a byte in a line. Lines run along k, or across k if the matrix is transposed.
  unsigned address(unsigned line, unsigned byte, bool transposed) const {
    const bool swapped = transposed && width == 16;
    const unsigned plain = start + line % 8 * width + line / 8 * (swapped ? leading : stride) +
                           (byte >> std::countr_zero(width)) * (swapped ? stride : leading) + (byte & (width - 1));
    return plain ^ ((plain / 128 - phase) * 16 & (width - 16));
  }

  unsigned start, leading, stride, phase, width;
};

// A worker's buffers for one kind of MMA. A fault does not unwind, so they must outlive the call.
template <class Word>
struct MmaWorkspace {
  explicit MmaWorkspace(const tensor::Mma& kind)
      : mma(kind),
        rows(padded_rows(kind)),
        map_a(kind, kind.fragment_a(), kind.has(tensor::Mma::kTransposedA), {1, rows}),
        map_b(kind, kind.fragment_b(), kind.has(tensor::Mma::kTransposedB), {kind.k, 1}),
        map_c(kind, kind.accumulator_fragment(kind.c), false, {1, rows}),
        map_d(kind, kind.accumulator_fragment(kind.d), false, {1, rows}),
        a(rows * kind.stored_k()),
        b(kind.groups() * kind.n * kind.k + tensor::kBandRows),
        c(rows * kind.n),
        d(c.size()),
        depths(a.size()) {}

  static MmaWorkspace& of(const tensor::Mma& mma) {
    thread_local std::vector<std::unique_ptr<MmaWorkspace>> all;
    for (const auto& known : all) {
      if (known->mma == mma) return *known;
    }
    return *all.emplace_back(std::make_unique<MmaWorkspace>(mma));
  }

  tensor::Mma mma;
  unsigned rows;
  tensor::FragmentMap map_a, map_b, map_c, map_d;
  std::vector<Word> a, b, c, d;
  std::vector<std::uint8_t> depths;
  cpu::Vectors vectors = cpu::widest_vectors();
};

class MmaExecution {
 public:
  MmaExecution(const LaneWords* operands, unsigned lane)
      : operands_(operands),
        block_(reinterpret_cast<const BlockContext*>(read_pair(operands + kMmaBlock, lane))),
        thread_(operands[kMmaThread][lane]),
        line_(operands[kMmaLine][lane]) {
    tensor::MmaWords words;
    for (unsigned i = 0; i < words.size(); ++i) words[i] = operands[kMmaDescription + i][lane];
    mma_ = std::bit_cast<tensor::Mma>(words);
  }

  void run(std::uint32_t members, LaneWords* results) const {
    if (members != kWholeWarp || !is_in_every_lane(operands_[kMmaLine], line_))
      fail(block_, thread_, Code::kIllegalInstruction,
           "a matrix instruction (mma, wmma or wgmma) executed by only part of a warp");
    if (mma_.d == tensor::Element::kF64) return run_in(MmaWorkspace<std::uint64_t>::of(mma_), results);
    run_in(MmaWorkspace<std::uint32_t>::of(mma_), results);
  }

 private:
  template <class Word>
  void run_in(MmaWorkspace<Word>& space, LaneWords* results) const {
    read_matrices(space);
    const tensor::Matrices<Word> matrices = {space.a.data(), space.b.data(), space.c.data(), space.d.data(),
                                             space.depths.data()};
    const model::TensorCores& cores = block_->model->tensor_cores;
    if (!multiply_by_bands(cores, mma_, matrices, space.vectors)) multiply_by_elements(cores, mma_, matrices);
    space.map_d.pack(matrices.d, results);
  }

  template <class Word>
  void read_matrices(MmaWorkspace<Word>& space) const {
    const LaneWords* words = operands_ + kMmaMatrices;
    words = space.map_c.unpack(words, space.c.data());
    if (!is_in_every_lane(operands_[kMmaAddsC], 1)) space.map_c.clear_unless(operands_[kMmaAddsC], space.c.data());
    if (mma_.has(tensor::Mma::kSharedA)) {
      read_shared(mma_.fragment_a(), words, thread_ / kWarpSize % 4 * mma_.m, mma_.has(tensor::Mma::kTransposedA),
                  {1, space.rows}, space.a.data());
      words += 2;
    } else {
      words = space.map_a.unpack(words, space.a.data());
    }
    if (mma_.kind == tensor::MmaKind::kWgmma) {
      read_shared(mma_.fragment_b(), words, 0, mma_.has(tensor::Mma::kTransposedB), {mma_.k, 1}, space.b.data());
    } else {
      space.map_b.unpack(words, space.b.data());
    }
    for (unsigned row = 0; mma_.has(tensor::Mma::kSparse) && row < mma_.m; ++row) {
      for (unsigned i = 0; i < mma_.stored_k(); ++i) space.depths[i * space.rows + row] = depth_of(row, i);
    }
  }

  void read_shared(const tensor::Fragment& matrix, const LaneWords* words, unsigned first_row, bool transposed,
                   tensor::Strides strides, auto* to) const {
    constexpr unsigned kChunk = 16;
    const MatrixDescriptor descriptor(read_pair(words, 0));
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

  // Returns the k of an element of a sparse A. Each nibble of metadata selects two units out of four. A unit is 16 bits
  // for types of 16 bits or more, and otherwise 8.
  unsigned depth_of(unsigned row, unsigned column) const {
    const unsigned bits = type_of(mma_.a).bits, unit_bits = bits >= 16 ? 16 : 8;
    const unsigned unit = column * bits / unit_bits, lanes = mma_.stored_k() * bits / unit_bits / 8;
    const unsigned first_lane = row % 8 * 4 + mma_.selector * lanes;
    const std::uint32_t indices = bits >= 16
                                      ? operands_[kMmaMetadata][first_lane + unit / 8] >> (row / 8 * 16 + unit % 8 * 2)
                                      : operands_[kMmaMetadata][first_lane + unit / 16 * 2 + row / 8] >> unit % 16 * 2;
    return ((unit / 2 * 4 + (indices & 3)) * unit_bits + column * bits % unit_bits) / bits;
  }

  const LaneWords* operands_;
  const BlockContext* block_;
  std::uint32_t thread_, line_;
  tensor::Mma mma_;
};

}  // namespace

void multiply_matrices(std::uint32_t members, const LaneWords* operands, LaneWords* results) {
  MmaExecution(operands, std::countr_zero(members)).run(members, results);
}

}  // namespace twinwarp::sim::builtins
