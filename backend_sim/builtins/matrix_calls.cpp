
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "backend_sim/abi/lane_access.h"
#include "backend_sim/abi/matrix_calls.h"
#include "backend_sim/tensor/dense_product.h"
#include "backend_sim/tensor/descriptor.h"
#include "backend_sim/tensor/fragment_map.h"
#include "backend_sim/tensor/fragment_product.h"
#include "backend_sim/x86/transpose.h"

namespace twinwarp::sim::builtins {
namespace {

constexpr std::uint32_t kWholeWarp = ~0U;
using tensor::kTileRowBytes;
using tensor::kTileRows;

std::uint64_t read_pair(const LaneWords* words, unsigned lane) {
  return words[0][lane] | std::uint64_t{words[1][lane]} << 32;
}

bool is_in_every_lane(const LaneWords& words, std::uint32_t value) {
  std::uint32_t differences = 0;
  for (const std::uint32_t word : words) differences |= word ^ value;
  return differences == 0;
}

// Reads the rows of tiles, each into four lanes' words.
class RowReader {
 public:
  // The rows are probably in the same state space as `address`.
  RowReader(const BlockContext* block, std::uint32_t first_thread, Space space, std::uint32_t alignment,
            std::uint64_t address)
      : block_(block),
        first_thread_(first_thread),
        space_(space),
        alignment_(alignment),
        span_(span_around(*block, first_thread, space, address, kTileRowBytes)) {
    if (span_.lane_bytes != 0) span_ = {};
  }

  // A fault names `lane`.
  void read(std::uint64_t address, unsigned lane, LaneWords& tile, unsigned row) const {
    std::byte* to = reinterpret_cast<std::byte*>(tile) + row * kTileRowBytes;
    const std::uint64_t offset = address - span_.start;
    if (offset < span_.limit && (offset & (alignment_ - 1)) == 0) [[likely]] {
      std::memcpy(to, span_.memory + offset, kTileRowBytes);
      return;
    }
    for (unsigned at = 0; at < kTileRowBytes; at += alignment_)
      std::memcpy(to + at, resolve(block_, first_thread_ + lane, space_, address + at, alignment_), alignment_);
  }

 private:
  const BlockContext* block_;
  std::uint32_t first_thread_;
  Space space_;
  std::uint32_t alignment_;
  Span span_;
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
  MmaExecution(const BlockContext* block, std::uint32_t first_thread, const tensor::Mma& mma)
      : block_(block), thread_(first_thread), mma_(mma) {}

  void run(const LaneWords* operands, LaneWords* results) {
    const bool is_wgmma = mma_.kind == tensor::MmaKind::kWgmma, is_a_shared = mma_.has(tensor::Mma::kSharedA);
    const unsigned sum_words = mma_.accumulator_fragment(mma_.c).words();
    tensor::Fragments fragments{.a = operands + sum_words, .c = operands, .d = results};
    fragments.b = fragments.a + (is_a_shared ? kDescriptorWords : mma_.fragment_a().words());
    metadata_ = fragments.b + (is_wgmma ? kDescriptorWords : mma_.fragment_b().words());

    alignas(64) LaneWords a[kMaxWordsOfA], b[kMaxWordsOfB], c[kMaxWordsOfC];
    if (is_a_shared) {
      fragments.a = read_shared(mma_.fragment_a(), fragments.a, thread_ / kWarpSize % 4 * mma_.m,
                                mma_.has(tensor::Mma::kTransposedA), a);
    }
    if (is_wgmma) fragments.b = read_shared(mma_.fragment_b(), fragments.b, 0, mma_.has(tensor::Mma::kTransposedB), b);
    if (const LaneWords* adds_c = metadata_ + (mma_.has(tensor::Mma::kSparse) ? 1 : 0);
        is_wgmma && !is_in_every_lane(*adds_c, 1)) {
      for (unsigned word = 0; word < sum_words; ++word) {
        for (unsigned lane = 0; lane < kWarpSize; ++lane) c[word][lane] = operands[word][lane] & -(*adds_c)[lane];
      }
      fragments.c = c;
    }

    static const cpu::Vectors vectors = cpu::widest_vectors();
    if (multiply_fragments(block_->model->tensor_cores, mma_, fragments, vectors)) return;
    if (mma_.d == tensor::Element::kF64) return run_unpacked(MmaWorkspace<std::uint64_t>::of(mma_), fragments);
    run_unpacked(MmaWorkspace<std::uint32_t>::of(mma_), fragments);
  }

 private:
  static constexpr unsigned kDescriptorWords = 2;
  // Of a wgmma.
  static constexpr unsigned kMaxWordsOfA = 4, kMaxWordsOfB = 128, kMaxWordsOfC = 128;

  template <class Word>
  void run_unpacked(MmaWorkspace<Word>& space, const tensor::Fragments& fragments) const {
    space.map_a.unpack(fragments.a, space.a.data());
    space.map_b.unpack(fragments.b, space.b.data());
    space.map_c.unpack(fragments.c, space.c.data());
    for (unsigned row = 0; mma_.has(tensor::Mma::kSparse) && row < mma_.m; ++row) {
      for (unsigned i = 0; i < mma_.stored_k(); ++i) space.depths[i * space.rows + row] = depth_of(row, i);
    }
    const tensor::Matrices<Word> matrices = {space.a.data(), space.b.data(), space.c.data(), space.d.data(),
                                             space.depths.data()};
    const model::TensorCores& cores = block_->model->tensor_cores;
    bool is_done = false;
    if constexpr (sizeof(Word) == sizeof(std::uint32_t))
      is_done = multiply_by_bands(cores, mma_, matrices, space.vectors);
    if (!is_done) multiply_by_elements(cores, mma_, matrices);
    space.map_d.pack(matrices.d, fragments.d);
  }

  // Each word of a fragment is one tile.
  const LaneWords* read_shared(const tensor::Fragment& matrix, const LaneWords* words, unsigned first_row,
                               bool transposed, LaneWords* to) const {
    const tensor::MatrixDescriptor descriptor(read_pair(words, 0));
    const RowReader reader(block_, thread_, Space::kShared, kTileRowBytes, descriptor.start);
    descriptor.for_each_chunk(matrix, first_row, transposed,
                              [&](unsigned address, unsigned tile, unsigned, unsigned row) {
                                reader.read(address, 0, to[tile], row);
                                if (transposed && row == kTileRows - 1) cpu::transpose_halves(to + tile);
                              });
    return to;
  }

  // Returns the k of an element of a sparse A. Each nibble of metadata selects two units out of four. A unit is 16 bits
  // for types of 16 bits or more, and otherwise 8.
  unsigned depth_of(unsigned row, unsigned column) const {
    const unsigned bits = type_of(mma_.a).bits, unit_bits = bits >= 16 ? 16 : 8;
    const unsigned unit = column * bits / unit_bits, lanes = mma_.stored_k() * bits / unit_bits / 8;
    const unsigned first_lane = row % 8 * 4 + mma_.selector * lanes;
    const std::uint32_t indices = bits >= 16 ? (*metadata_)[first_lane + unit / 8] >> (row / 8 * 16 + unit % 8 * 2)
                                             : (*metadata_)[first_lane + unit / 16 * 2 + row / 8] >> unit % 16 * 2;
    return ((unit / 2 * 4 + (indices & 3)) * unit_bits + column * bits % unit_bits) / bits;
  }

  const BlockContext* block_;
  std::uint32_t thread_;
  tensor::Mma mma_;
  const LaneWords* metadata_ = nullptr;
};

}  // namespace

void multiply_matrices(const BlockContext* block, std::uint32_t first_thread, std::uint32_t members,
                       const MatrixConstants* constants, const LaneWords* operands, LaneWords* results) {
  if (members != kWholeWarp)
    fail(block, first_thread + std::countr_zero(members), Code::kIllegalInstruction, kPartOfAWarp);
  MmaExecution(block, first_thread, std::bit_cast<tensor::Mma>(*constants)).run(operands, results);
}

void load_tiles(const BlockContext* block, std::uint32_t first_thread, std::uint32_t members,
                const MatrixConstants* constants, const LaneWords* operands, LaneWords* results) {
  const auto load = std::bit_cast<TileLoad>(*constants);
  if (std::cmp_less(std::countr_one(members), load.tiles * kTileRows))
    fail(block, first_thread + std::countr_zero(members), Code::kIllegalInstruction, kPartOfAWarp);
  const RowReader reader(block, first_thread, load.space, load.alignment, read_pair(operands, 0));
  for (unsigned tile = 0; tile < load.tiles; ++tile) {
#pragma GCC unroll 8
    for (unsigned row = 0; row < kTileRows; ++row) {
      const unsigned lane = tile * kTileRows + row;
      reader.read(read_pair(operands, lane), lane, results[tile], row);
    }
    if (load.transposes != 0) cpu::transpose_halves(results + tile);
  }
}

}  // namespace twinwarp::sim::builtins
