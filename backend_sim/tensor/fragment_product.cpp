#include "backend_sim/tensor/fragment_product.h"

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

}  // namespace

bool multiply_fragments(const model::TensorCores& cores, const Mma& mma, const Fragments& fragments,
                        cpu::Vectors vectors) {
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
