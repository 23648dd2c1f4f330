// The cells of a sampled array: its elements, or its words.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/compare/elements.h"

namespace twinwarp::internal::compare {

struct SampledArray {
  // The array's part of one page, from byte `from` to byte `to`. Each version covers the whole page.
  struct Piece {
    Bytes recorded;
    std::span<std::byte> replayed;
    std::vector<const std::byte*> trials;
    std::size_t from = 0, to = 0;

    void take_recorded(std::size_t at, std::size_t bytes) const {
      std::ranges::copy(recorded.subspan(at, bytes), &replayed[at]);
    }
  };

  bool is_as_recorded() const {
    return std::ranges::all_of(pieces, [](const Piece& piece) {
      return std::memcmp(&piece.recorded[piece.from], &piece.replayed[piece.from], piece.to - piece.from) == 0;
    });
  }

  Type type;                  // From the kernel's signature, or else unknown.
  std::vector<Piece> pieces;  // In other pages, all versions are the same.
};

using Piece = SampledArray::Piece;
using Trials = std::span<const std::byte* const>;

// Fewer trials say too little about what one more order may change.
constexpr std::size_t kMinTrialsForOutliers = 6;

struct Cell {
  const Piece* piece;
  std::size_t at, bytes;
};

// `visit(piece, at, bytes)`
template <typename Visit>
void for_each_cell(const SampledArray& array, std::size_t bytes, Visit visit) {
  for (const Piece& piece : array.pieces) {
    for (std::size_t at = piece.from; at < piece.to; at += bytes) visit(piece, at, std::min(bytes, piece.to - at));
  }
}

inline bool varies(Trials trials, std::size_t at, std::size_t bytes) {
  return std::ranges::any_of(
      trials, [&](const std::byte* trial) { return std::memcmp(trial + at, trials[0] + at, bytes) != 0; });
}

}  // namespace twinwarp::internal::compare
