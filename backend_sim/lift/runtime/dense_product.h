// A product's arithmetic, on matrices that have been taken out of their fragments.
#pragma once

#include "backend_sim/lift/runtime/fragment.h"
#include "backend_sim/numerics/host_vectors.h"

namespace twinwarp::sim {

// The rows that are computed together.
constexpr unsigned kBandRows = 16;

constexpr unsigned padded_rows(const Product& product) { return std::max(product.m * product.groups(), kBandRows); }

// Each element has a word to itself, of 64 bits for f64 and else of 32. A, C and D lie column by column, each of
// `padded_rows`, with zeros as padding. B lies as n runs of k, and `kBandRows` more words can be read after it.
template <class Word>
struct Matrices {
  const Word *a, *b, *c;
  Word* d;
  const std::uint8_t* depths = nullptr;  // Of a sparse A, and laid out as it is: each element's k.
};

// The model, one dot product at a time.
template <class Word>
void multiply_by_elements(const Product& product, const Matrices<Word>& matrices);

// The same bits, a band at a time. False, with D undefined, for a rare form or rare values: infinities, NaNs, and
// subnormal sums in f32.
bool multiply_by_bands(const Product& product, const Matrices<std::uint32_t>& matrices, numerics::Vectors vectors);
bool multiply_by_bands(const Product& product, const Matrices<std::uint64_t>& matrices, numerics::Vectors vectors);

}  // namespace twinwarp::sim
