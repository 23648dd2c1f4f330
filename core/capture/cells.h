// The cells of a sampled array: its elements, or its words.
#pragma once

#include <algorithm>

#include "core/capture/elements.h"
#include "core/capture/variation.h"

namespace twinwarp::internal {

using Piece = SampledArray::Piece;
using Trials = std::span<const std::byte* const>;

// Fewer say too little of what one more order may change.
constexpr std::size_t kTrialsToCountSurprises = 6;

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

}  // namespace twinwarp::internal
