#include "backend_sim/tensor/fragment_map.h"

#include <array>
#include <cstring>

namespace twinwarp::sim::tensor {
namespace {

// A tile's geometry.
constexpr unsigned kTileRows = 8, kLanesInRow = 4;

// The same element of every lane.
template <class Word>
using Tile = std::array<Word, kWarpSize>;

// In mma.m8n8k4, lanes 4q to 4q + 3 and those 16 further make rows 8q to 8q + 7.
Coordinate coordinate_in_quad_pair(const Fragment& fragment, bool transposed, unsigned lane, unsigned index) {
  const unsigned first = lane / 4 % 4 * 8 + lane / 16 * 4;
  if (fragment.element == Element::kF32) return {first + (lane & 1) + (index & 2), (index & 5) + (lane & 2)};
  return transposed ? Coordinate{first + index, lane % 4} : Coordinate{first + lane % 4, index};
}

Coordinate coordinate_of(const Fragment& fragment, unsigned lane, unsigned index) {
  const Coordinate first = fragment.first_coordinate(index);
  const Coordinate cell = {first.row + lane / 4, first.column + lane % 4 * fragment.run};
  return fragment.is_transposed ? Coordinate{cell.column, cell.row} : cell;
}

template <class Word>
void write_columns(const Tile<Word>& tile, const std::uint16_t* offsets, Word* elements) {
  Word columns[kLanesInRow][kTileRows];
  for (std::size_t row = 0; row < kTileRows; ++row) {
#pragma GCC unroll 4
    for (unsigned i = 0; i < kLanesInRow; ++i) columns[i][row] = tile[row * kLanesInRow + i];
  }
#pragma GCC unroll 4
  for (unsigned i = 0; i < kLanesInRow; ++i) std::memcpy(elements + offsets[i], columns[i], sizeof columns[i]);
}

template <class Word>
void read_columns(const Word* elements, const std::uint16_t* offsets, Tile<Word>& tile) {
  const Word* columns[] = {elements + offsets[0], elements + offsets[1], elements + offsets[2], elements + offsets[3]};
  for (std::size_t row = 0; row < kTileRows; ++row) {
#pragma GCC unroll 4
    for (unsigned i = 0; i < kLanesInRow; ++i) tile[row * kLanesInRow + i] = columns[i][row];
  }
}

}  // namespace

FragmentMap::FragmentMap(const Mma& mma, const Fragment& fragment, bool transposed, Strides strides)
    : bits_(type_of(fragment.element).bits), count_(fragment.count()) {
  if (mma.kind != MmaKind::kQuadPairs && !fragment.is_transposed)
    order_ = strides.row == 1 ? Order::kColumns : Order::kRuns;
  for (unsigned index = 0; index < count_; ++index) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      offsets_.push_back(strides.offset_of(mma.kind == MmaKind::kQuadPairs
                                               ? coordinate_in_quad_pair(fragment, transposed, lane, index)
                                               : coordinate_of(fragment, lane, index)));
    }
  }
}

template <class Word>
void FragmentMap::unpack_elements(const LaneWords* words, Word* elements) const {
  for (unsigned index = 0; index < count_; ++index) {
    const LaneWords* word = words + index * bits_ / 32;
    Tile<Word> tile;
    if constexpr (sizeof(Word) == 8) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) tile[lane] = word[0][lane] | Word{word[1][lane]} << 32;
    } else {
      const std::uint32_t shift = index * bits_ % 32, mask = ~0U >> (32 - bits_);
      for (unsigned lane = 0; lane < kWarpSize; ++lane) tile[lane] = word[0][lane] >> shift & mask;
    }
    const std::uint16_t* offsets = offsets_of(index);
    if (order_ == Order::kColumns) {
      write_columns(tile, offsets, elements);
    } else if (order_ == Order::kRuns && bits_ >= 32) {
#pragma GCC unroll 8
      for (unsigned lane = 0; lane < kWarpSize; lane += kLanesInRow)
        std::memcpy(elements + offsets[lane], &tile[lane], kLanesInRow * sizeof(Word));
    } else {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) elements[offsets[lane]] = tile[lane];
    }
  }
}

// The words of a row's four lanes hold its elements in order, and only need widening.
template <class Stored>
void FragmentMap::unpack_runs(const LaneWords* words, std::uint32_t* elements) const {
  constexpr unsigned kRun = sizeof(std::uint32_t) / sizeof(Stored), kLength = kLanesInRow * kRun;
  for (unsigned index = 0; index < count_; index += kRun) {
    Stored narrow[kTileRows * kLength];
    std::uint32_t wide[kTileRows * kLength];
    std::memcpy(narrow, words++, sizeof narrow);
    for (unsigned i = 0; i < kTileRows * kLength; ++i) wide[i] = narrow[i];
    const std::uint16_t* offsets = offsets_of(index);
#pragma GCC unroll 8
    for (unsigned row = 0; row < kTileRows; ++row)
      std::memcpy(elements + offsets[row * kLanesInRow], wide + row * kLength, sizeof wide / kTileRows);
  }
}

template <class Word>
void FragmentMap::pack_elements(const Word* elements, LaneWords* words) const {
  Tile<std::uint32_t> low = {};
  for (unsigned index = 0; index < count_; ++index) {
    const std::uint16_t* offsets = offsets_of(index);
    Tile<Word> tile;
    if (order_ == Order::kColumns) {
      read_columns(elements, offsets, tile);
    } else {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) tile[lane] = elements[offsets[lane]];
    }
    LaneWords* word = words + index * bits_ / 32;
    const std::uint32_t shift = index * bits_ % 32, kept = shift == 0 ? 0 : ~0U;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      word[0][lane] = low[lane] = (low[lane] & kept) | static_cast<std::uint32_t>(tile[lane]) << shift;
    if constexpr (sizeof(Word) == 8) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) word[1][lane] = tile[lane] >> 32;
    }
  }
}

template <class Word>
void FragmentMap::unpack(const LaneWords* words, Word* elements) const {
  cpu::with_vectors(vectors_, [&] {
    if constexpr (sizeof(Word) == 4) {
      if (order_ == Order::kRuns && bits_ == 16) return unpack_runs<std::uint16_t>(words, elements);
      if (order_ == Order::kRuns && bits_ == 8) return unpack_runs<std::uint8_t>(words, elements);
    }
    unpack_elements(words, elements);
  });
}

template <class Word>
void FragmentMap::pack(const Word* elements, LaneWords* words) const {
  cpu::with_vectors(vectors_, [&] { pack_elements(elements, words); });
}

template void FragmentMap::unpack(const LaneWords*, std::uint32_t*) const;
template void FragmentMap::unpack(const LaneWords*, std::uint64_t*) const;
template void FragmentMap::pack(const std::uint32_t*, LaneWords*) const;
template void FragmentMap::pack(const std::uint64_t*, LaneWords*) const;

}  // namespace twinwarp::sim::tensor
