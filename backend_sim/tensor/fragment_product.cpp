#include "backend_sim/tensor/fragment_product.h"

#include <array>
#include <bit>
#include <cmath>
#include "backend_sim/tensor/dot_product.h"

namespace twinwarp::sim::tensor {
namespace {

std::optional<vectors::Factor> factor_of(Element element) {
  // In the order of vectors::Factor.
  constexpr Element kElements[] = {Element::kF16,  Element::kBf16, Element::kTf32, Element::kE4m3,
                                   Element::kE5m2, Element::kS8,   Element::kU8};
  const auto* found = std::ranges::find(kElements, element);
  return found != std::end(kElements) ? std::optional(static_cast<vectors::Factor>(found - kElements)) : std::nullopt;
}

using Doubles = std::array<double, kWarpSize>;

// A double takes two words, the low one first.
Doubles read_doubles(const vectors::Tile* words) {
  Doubles lanes;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    lanes[lane] = std::bit_cast<double>(words[0][lane] | std::uint64_t{words[1][lane]} << 32);
  return lanes;
}

// A tile of A or B has 8 rows of 4. A lane's two sums are adjacent columns. Returns false if a sum is a NaN.
bool multiply_doubles(const Mma& mma, const Fragments& fragments) {
  constexpr unsigned kRows = 8, kQuad = 4, kWords = 2;
  using Quad [[gnu::vector_size(kQuad * sizeof(double))]] = double;
  const unsigned bands = mma.m / kRows;
  int has_nan = 0;
  for (unsigned sum = 0; sum < 2 * bands; ++sum) {
    Doubles sums = read_doubles(fragments.c + sum * kWords);
    for (unsigned tile = 0; tile < mma.k / kQuad; ++tile) {
      const Doubles a = read_doubles(fragments.a + (tile * bands + sum / 2) * kWords);
      const Doubles b = read_doubles(fragments.b + tile * kWords);
      for (unsigned k = 0; k < kQuad; ++k) {
        const double* first = &b[sum % 2 * kQuad + k];
        const Quad columns = {first[0], first[2 * kQuad], first[4 * kQuad], first[6 * kQuad]};
        for (unsigned row = 0; row < kRows; ++row) {
          for (unsigned i = 0; i < kQuad; ++i)
            sums[row * kQuad + i] = std::fma(a[row * kQuad + k], columns[i], sums[row * kQuad + i]);
        }
      }
    }
    vectors::Tile* words = fragments.d + sum * kWords;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const auto bits = std::bit_cast<std::uint64_t>(sums[lane]);
      words[0][lane] = bits;
      words[1][lane] = bits >> 32;
    }
    // A NaN that an fma has returned is quiet, which shows in its upper word.
    for (const std::uint32_t upper : words[1]) has_nan |= static_cast<int>(upper << 1 > 0xffe00000);
  }
  return has_nan == 0;
}

}  // namespace

bool multiply_fragments(const model::TensorCores& cores, const Mma& mma, const Fragments& fragments,
                        cpu::Vectors vectors) {
  if (mma.d == Element::kF64) {
    return static_cast<numerics::Rounding>(mma.rounding) == numerics::Rounding::kNearestEven &&
           cpu::with_vectors(vectors, [&] { return multiply_doubles(mma, fragments); });
  }
  constexpr unsigned kTileRowBits = 128;
  const std::optional<vectors::Factor> a = factor_of(mma.a), b = factor_of(mma.b);
  if (vectors == cpu::Vectors::kBaseline || !a || !b || mma.m % 16 != 0 || mma.c != mma.d || mma.has(Mma::kSparse))
    return false;
  const unsigned bits = type_of(mma.a).bits;
  vectors::Product product{.a = *a,
                           .b = *b,
                           .bands = mma.m / 16U,
                           .column_tiles = mma.n / 8U,
                           .depth_tiles = mma.k * bits / kTileRowBits,
                           .negates = mma.has(Mma::kNegate),
                           .saturates = mma.has(Mma::kSaturate)};
  if (mma.d != Element::kS32) {
    const std::optional<Steps> steps = steps_of(cores, mma);
    // A step's products, each below 4, must fit an int.
    if (!steps || steps->length << steps->adder.kept_bits > 1U << 29) return false;
    product.step_tiles = steps->length * bits / kTileRowBits;
    product.has_half_sums = mma.d == Element::kF16;
    product.kept_bits = steps->adder.kept_bits;
    product.min_exponent = steps->adder.min_exponent;
    product.result_bits = steps->adder.result.fraction_bits;
  }
  return vectors == cpu::Vectors::k512 ? multiply_with_512_bits(product, fragments)
                                       : multiply_with_256_bits(product, fragments);
}

}  // namespace twinwarp::sim::tensor
