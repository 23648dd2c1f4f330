#include "backend_sim/tensor/library_product.h"

#include <vector>

#include "backend_sim/tensor/band_product.h"
#include "backend_sim/tensor/dense_product.h"

namespace twinwarp::sim::tensor {
namespace {

using backend::TensorProduct;

// In the order of TensorProduct's enumerations.
constexpr Element kInputElements[] = {Element::kF16,  Element::kBf16, Element::kTf32,
                                      Element::kE4m3, Element::kE5m2, Element::kS8};
constexpr Element kSumElements[] = {Element::kF16, Element::kF32, Element::kS32};

Element element_of(const TensorProduct::Factor& factor) { return kInputElements[static_cast<int>(factor.type)]; }

// How many rows of A, columns of B or k there are, and how far apart their words lie in an MMA's matrix.
struct Span {
  std::ptrdiff_t count, word_stride;
};

template <class Stored>
void widen_as(const TensorProduct::Factor& factor, const Span across, const Span depth, std::ptrdiff_t first_k,
              std::uint32_t* words) {
  const std::ptrdiff_t stride = factor.stride, depth_stride = factor.depth_stride;
  const Stored* run = reinterpret_cast<const Stored*>(factor.data) + first_k * depth_stride;
  for (std::ptrdiff_t i = 0; i < across.count; ++i, run += stride, words += across.word_stride) {
#pragma GCC unroll 8
    for (std::ptrdiff_t k = 0; k < depth.count; ++k) words[k * depth.word_stride] = run[k * depth_stride];
  }
}

// Gives each element a word. The other words are zeros, which leave a sum as it is.
void widen(const TensorProduct::Factor& factor, Span across, Span depth, std::ptrdiff_t first_k,
           std::vector<std::uint32_t>& words) {
  if (depth.count < kMaxFloatDepth) std::ranges::fill(words, 0);
  const unsigned bits = type_of(element_of(factor)).bits;
  (bits == 8    ? widen_as<std::uint8_t>
   : bits == 16 ? widen_as<std::uint16_t>
                : widen_as<std::uint32_t>)(factor, across, depth, first_k, words.data());
}

}  // namespace

void multiply_in_order(const model::TensorCores& cores, const TensorProduct& product) {
  const auto padded = [](std::size_t size, unsigned unit) {
    return static_cast<std::uint16_t>((size + unit - 1) / unit * unit);
  };
  const Element sum = kSumElements[static_cast<int>(product.sum)];
  // Only wgmma has the fp8 adders on every device.
  const Mma mma = {.m = padded(product.m, kBandRows),
                   .n = padded(product.n, kBandColumns),
                   .k = kMaxFloatDepth,
                   .a = element_of(product.a),
                   .b = element_of(product.b),
                   .c = sum,
                   .d = sum,
                   .kind = MmaKind::kWgmma};
  const std::optional<Steps> steps = steps_of(cores, mma);
  const cpu::Vectors vectors = cpu::widest_vectors();
  std::vector<std::uint32_t> a(mma.m * mma.k), b(mma.n * mma.k + kBandRows), sums(mma.m * mma.n), next(sums.size());
  for (std::ptrdiff_t k = 0; k < product.k; k += mma.k) {
    const std::ptrdiff_t depth = std::min<std::ptrdiff_t>(mma.k, product.k - k);
    widen(product.a, {product.m, 1}, {depth, mma.m}, k, a);
    widen(product.b, {product.n, mma.k}, {depth, 1}, k, b);
    const Matrices<std::uint32_t> matrices = {a.data(), b.data(), sums.data(), next.data()};
    if (!(steps && multiply_moderate_bands(mma, matrices, *steps, vectors)) &&
        !multiply_by_bands(cores, mma, matrices, vectors))
      multiply_by_elements(cores, mma, matrices);
    sums.swap(next);
  }
  for (std::ptrdiff_t column = 0; column < product.n; ++column)
    std::copy_n(&sums[column * mma.m], product.m, product.sums + column * product.m);
}

}  // namespace twinwarp::sim::tensor
