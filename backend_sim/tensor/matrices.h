// An MMA's matrices, unpacked from their fragments.
#pragma once

#include <algorithm>
#include <cstdint>
#include "backend_sim/tensor/fragment.h"

namespace twinwarp::sim::tensor {

// A band is this many rows, which are computed together.
constexpr unsigned kBandRows = 16;

constexpr unsigned padded_rows(const Mma& mma) { return std::max(mma.m * mma.groups(), kBandRows); }

// Each element has its own word: 64 bits for f64, and otherwise 32. A, C and D are column-major, with columns
// zero-padded to `padded_rows`. B is n rows of k, followed by `kBandRows` readable words.
template <class Word>
struct Matrices {
  const Word *a, *b, *c;
  Word* d;
  const std::uint8_t* depths = nullptr;  // For a sparse A, each element's k, in A's layout.
};

}  // namespace twinwarp::sim::tensor
