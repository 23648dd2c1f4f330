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

constexpr std::size_t kPanelEdge = 128;

// Some of A's rows, B's columns or k.
struct Span {
  Span(std::size_t first, std::size_t most, std::size_t end)
      : first(static_cast<std::ptrdiff_t>(first)), count(static_cast<std::ptrdiff_t>(std::min(most, end - first))) {}

  std::uint16_t padded(unsigned unit) const { return static_cast<std::uint16_t>((count + unit - 1) / unit * unit); }

  std::ptrdiff_t first, count;
};

// A factor's elements, each in its own word, as an MMA takes them. The other words are zeros, which add nothing.
struct Words {
  void load(const TensorProduct::Factor& factor, Span across, Span depth) {
    if (depth.count < kMaxFloatDepth) std::ranges::fill(words, 0);
    const unsigned bits = type_of(element_of(factor)).bits;
    if (bits == 8) load_as<std::uint8_t>(factor, across, depth);
    if (bits == 16) load_as<std::uint16_t>(factor, across, depth);
    if (bits == 32) load_as<std::uint32_t>(factor, across, depth);
  }

  template <class Stored>
  void load_as(const TensorProduct::Factor factor, const Span across, const Span depth) {
    const Stored* from =
        reinterpret_cast<const Stored*>(factor.data) + across.first * factor.stride + depth.first * factor.depth_stride;
    std::uint32_t* to = words.data();
    for (std::ptrdiff_t i = 0; i < across.count; ++i, from += factor.stride, to += stride) {
#pragma GCC unroll 8
      for (std::ptrdiff_t k = 0; k < depth.count; ++k) to[k * depth_stride] = from[k * factor.depth_stride];
    }
  }

  std::vector<std::uint32_t> words;
  std::ptrdiff_t stride, depth_stride;
};

void multiply_panel(const model::TensorCores& cores, const TensorProduct& product, Span rows, Span columns) {
  const Element sum = kSumElements[static_cast<int>(product.sum)];
  // Only wgmma has the fp8 adders on every device.
  const Mma mma = {.m = rows.padded(kBandRows),
                   .n = columns.padded(kBandColumns),
                   .k = kMaxFloatDepth,
                   .a = element_of(product.a),
                   .b = element_of(product.b),
                   .c = sum,
                   .d = sum,
                   .kind = MmaKind::kWgmma};
  const std::optional<Steps> steps = steps_of(cores, mma);
  const cpu::Vectors vectors = cpu::widest_vectors();
  Words a = {std::vector<std::uint32_t>(mma.m * mma.k), 1, mma.m};
  Words b = {std::vector<std::uint32_t>(mma.n * mma.k + kBandRows), mma.k, 1};
  std::vector<std::uint32_t> sums(mma.m * mma.n), next(sums.size());
  for (std::size_t k = 0; k < product.k; k += mma.k) {
    a.load(product.a, rows, {k, mma.k, product.k});
    b.load(product.b, columns, {k, mma.k, product.k});
    const Matrices<std::uint32_t> matrices = {a.words.data(), b.words.data(), sums.data(), next.data()};
    const bool is_done = (steps && multiply_moderate_bands(mma, matrices, *steps, vectors)) ||
                         multiply_by_bands(cores, mma, matrices, vectors);
    if (!is_done) multiply_by_elements(cores, mma, matrices);
    sums.swap(next);
  }
  for (std::ptrdiff_t j = 0; j < columns.count; ++j)
    std::copy_n(&sums[j * mma.m], rows.count, product.sums + (columns.first + j) * product.m + rows.first);
}

}  // namespace

void multiply_in_order(const model::TensorCores& cores, const TensorProduct& product) {
  for (std::size_t column = 0; column < product.n; column += kPanelEdge) {
    for (std::size_t row = 0; row < product.m; row += kPanelEdge)
      multiply_panel(cores, product, {row, kPanelEdge, product.m}, {column, kPanelEdge, product.n});
  }
}

}  // namespace twinwarp::sim::tensor
