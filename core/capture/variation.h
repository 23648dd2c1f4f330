// Which differences in one array are of a kind and a size that its trials have too.
#pragma once

#include "core/capture/samples.h"

namespace twinwarp::internal {

struct SampledArray {
  // Its part of one page, from byte `from` to byte `to`. Each version is of the whole page.
  struct Piece {
    Bytes recorded;
    std::span<std::byte> replayed;
    std::vector<const std::byte*> trials;
    std::size_t from = 0, to = 0;

    void take_recorded(std::size_t at, std::size_t bytes) const {
      std::ranges::copy(recorded.subspan(at, bytes), &replayed[at]);
    }
  };

  bool is_as_recorded() const;

  Type type;                  // As the kernel's signature gives it, or else unknown.
  std::vector<Piece> pieces;  // In other pages, all versions are the same.
};

// Changes the replayed version: what the rule excuses becomes as recorded.
void excuse(const SampledArray& array, const ptx::Behaviour& behaviour, const Samples::Rule& rule);

}  // namespace twinwarp::internal
