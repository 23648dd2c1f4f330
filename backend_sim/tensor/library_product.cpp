#include "backend_sim/tensor/library_product.h"

#include <cstring>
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

constexpr std::size_t kSliceDepth = kMaxFloatDepth, kPanelColumns = 128;

Element element_of(const TensorProduct::Factor& factor) { return kInputElements[static_cast<int>(factor.type)]; }

// Part of a factor: some of A's rows or B's columns, and some k.
struct Slice {
  std::size_t first, count, first_k, depth;
};

template <class Stored, std::size_t kStride, std::size_t kDepthStride>
void widen_as(const TensorProduct::Factor& factor, const Slice slice, std::uint32_t* words) {
  const auto* elements = reinterpret_cast<const Stored*>(factor.data);
  const std::ptrdiff_t stride = factor.stride, depth_stride = factor.depth_stride;
  for (std::size_t i = 0; i < slice.count; ++i) {
    const Stored* run = elements + static_cast<std::ptrdiff_t>(slice.first + i) * stride;
    for (std::size_t k = 0; k < slice.depth; ++k)
      words[i * kStride + k * kDepthStride] = run[static_cast<std::ptrdiff_t>(slice.first_k + k) * depth_stride];
  }
}

// Gives each element a word. Beyond the slice are zeros, which leave a sum as it is.
template <std::size_t kStride, std::size_t kDepthStride>
void widen(const TensorProduct::Factor& factor, const Slice& slice, std::vector<std::uint32_t>& words) {
  std::ranges::fill(words, 0);
  const unsigned bits = type_of(element_of(factor)).bits;
  if (bits == 8) widen_as<std::uint8_t, kStride, kDepthStride>(factor, slice, words.data());
  if (bits == 16) widen_as<std::uint16_t, kStride, kDepthStride>(factor, slice, words.data());
  if (bits == 32) widen_as<std::uint32_t, kStride, kDepthStride>(factor, slice, words.data());
}

void multiply_panel(const model::TensorCores& cores, const TensorProduct& product, std::size_t first_column,
                    std::size_t columns) {
  const Element sum = kSumElements[static_cast<int>(product.sum)];
  // The integer bands take four columns at a time, and only wgmma has the fp8 adders on every device.
  const Mma mma = {.m = kBandRows,
                   .n = static_cast<std::uint16_t>(sum == Element::kS32 ? (columns + 3) / 4 * 4 : columns),
                   .k = kSliceDepth,
                   .a = element_of(product.a),
                   .b = element_of(product.b),
                   .c = sum,
                   .d = sum,
                   .kind = MmaKind::kWgmma};
  const cpu::Vectors vectors = cpu::widest_vectors();
  const std::size_t padded_m = (product.m + kBandRows - 1) / kBandRows * kBandRows;
  std::vector<std::uint32_t> a(kBandRows * kSliceDepth), b(mma.n * kSliceDepth + kBandRows);
  std::vector<std::uint32_t> sums(padded_m * mma.n), next(sums.size());
  for (std::size_t k = 0; k < product.k; k += kSliceDepth) {
    const std::size_t depth = std::min(kSliceDepth, product.k - k);
    widen<kSliceDepth, 1>(product.b, {first_column, columns, k, depth}, b);
    for (std::size_t row = 0; row < product.m; row += kBandRows) {
      widen<1, kBandRows>(product.a, {row, std::min<std::size_t>(kBandRows, product.m - row), k, depth}, a);
      const Matrices<std::uint32_t> matrices = {a.data(), b.data(), &sums[row * mma.n], &next[row * mma.n]};
      if (!multiply_by_bands(cores, mma, matrices, vectors)) multiply_by_elements(cores, mma, matrices);
    }
    sums.swap(next);
  }
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t row = 0; row < product.m; row += kBandRows) {
      std::copy_n(&sums[row * mma.n + column * kBandRows], std::min<std::size_t>(kBandRows, product.m - row),
                  product.sums + (first_column + column) * product.m + row);
    }
  }
}

}  // namespace

void multiply_in_order(const model::TensorCores& cores, const TensorProduct& product) {
  for (std::size_t column = 0; column < product.n; column += kPanelColumns)
    multiply_panel(cores, product, column, std::min(kPanelColumns, product.n - column));
}

}  // namespace twinwarp::sim::tensor
