#include "backend_sim/tensor/dense_product.h"

#include <array>
#include <vector>

#include "backend_sim/numerics/soft_float.h"
#include "backend_sim/tensor/band_product.h"

namespace twinwarp::sim::tensor {
namespace {

// Zeros add nothing to a sum, so a sparse A can be expanded to a dense one, unless its metadata selects the same k
// twice.
bool multiply_expanded(const model::TensorCores& cores, Mma mma, Matrices<std::uint32_t> matrices,
                       cpu::Vectors vectors) {
  thread_local std::vector<std::uint32_t> a;
  const unsigned rows = padded_rows(mma);
  a.assign(rows * mma.k, 0);
  for (unsigned column = 0; column < mma.stored_k(); ++column) {
    for (unsigned row = 0; row < mma.m; ++row) {
      std::uint32_t& element = a[matrices.depths[column * rows + row] * rows + row];
      if (element != 0) return false;
      element = matrices.a[column * rows + row];
    }
  }
  const std::optional<Steps> steps = steps_of(cores, mma);
  mma.flags &= ~Mma::kSparse;
  matrices.a = a.data();
  // A step counts stored elements, so it spans twice as many expanded ones.
  if (steps) return multiply_float_bands(mma, matrices, {steps->adder, 2 * steps->length}, vectors);
  return multiply_by_bands(cores, mma, matrices, vectors);
}

using HalvesOfBytes = std::array<std::uint16_t, 256>;

HalvesOfBytes halves_of(Element element) {
  HalvesOfBytes halves;
  for (unsigned i = 0; i < halves.size(); ++i) halves[i] = to_bits(numerics::kHalf, decode(element, i).value);
  return halves;
}

// An fp8 mma as the scalar model computes it: two f16 steps from zero, and then the addition of C.
bool multiply_widened(const model::TensorCores& cores, Mma mma, const Matrices<std::uint32_t>& matrices,
                      cpu::Vectors vectors) {
  static const HalvesOfBytes kOfE4m3 = halves_of(Element::kE4m3), kOfE5m2 = halves_of(Element::kE5m2);
  const HalvesOfBytes& halves_a = mma.a == Element::kE4m3 ? kOfE4m3 : kOfE5m2;
  const HalvesOfBytes& halves_b = mma.b == Element::kE4m3 ? kOfE4m3 : kOfE5m2;
  constexpr unsigned kRows = 16, kColumns = 8;  // The only shape of an fp8 mma.
  std::uint32_t a[kRows * kMaxFloatDepth], b[kColumns * kMaxFloatDepth + kBandRows] = {};
  const std::uint32_t zeros[kRows * kColumns] = {};
  const unsigned depth = mma.k;
  for (unsigned k = 0; k < depth; ++k) {
    const unsigned position = k / 2 % 2 * depth / 2 + k / 4 * 2 + k % 2;
    for (unsigned row = 0; row < kRows; ++row) a[position * kRows + row] = halves_a[matrices.a[k * kRows + row]];
    for (unsigned column = 0; column < kColumns; ++column)
      b[column * depth + position] = halves_b[matrices.b[column * depth + k]];
  }
  mma.a = mma.b = Element::kF16;
  const Steps steps = {steps_of(cores, mma)->adder, depth / 2};
  if (!multiply_float_bands(mma, {a, b, zeros, matrices.d}, steps, vectors)) return false;
  for (unsigned i = 0; i < kRows * kColumns; ++i) {
    matrices.d[i] = add(steps.adder.result, matrices.d[i], matrices.c[i], numerics::Rounding::kNearestEven);
  }
  return true;
}

}  // namespace

bool multiply_by_bands(const model::TensorCores& cores, const Mma& mma, const Matrices<std::uint32_t>& matrices,
                       cpu::Vectors vectors) {
  const bool is_integer = mma.d == Element::kS32;
  // Sparse fp8 rows are too long. A sparse fp8 mma also groups its steps by A's storage order, and not by k.
  if (mma.kind == MmaKind::kQuadPairs || mma.c != mma.d || (!is_integer && mma.k > kMaxFloatDepth)) return false;
  if (mma.has(Mma::kSparse)) return multiply_expanded(cores, mma, matrices, vectors);
  if (is_integer) {
    multiply_integer_bands(mma, matrices, vectors);
    return true;
  }
  const std::optional<Steps> steps = steps_of(cores, mma);
  return steps ? multiply_float_bands(mma, matrices, *steps, vectors) : multiply_widened(cores, mma, matrices, vectors);
}

template <class Word>
void multiply_by_elements(const model::TensorCores& cores, const Mma& mma, const Matrices<Word>& matrices) {
  const DotProduct dot = dot_product_of(cores, mma);
  const unsigned rows = padded_rows(mma), count = mma.stored_k();
  std::vector<numerics::Number> a(count), b(mma.groups() * mma.n * mma.k), chosen(count);
  for (unsigned i = 0; i < b.size(); ++i) b[i] = decode(mma.b, matrices.b[i]);
  for (unsigned row = 0; row < mma.m * mma.groups(); ++row) {
    for (unsigned i = 0; i < count; ++i) {
      a[i] = decode(mma.a, matrices.a[i * rows + row]);
      if (mma.has(Mma::kNegate)) a[i].value = -a[i].value;
    }
    for (unsigned column = 0; column < mma.n; ++column) {
      const numerics::Number* run = &b[(row / mma.m * mma.n + column) * mma.k];
      if (mma.has(Mma::kSparse)) {
        for (unsigned i = 0; i < count; ++i) chosen[i] = run[matrices.depths[i * rows + row]];
        run = chosen.data();
      }
      matrices.d[column * rows + row] = dot(cores, mma, a, {run, count}, matrices.c[column * rows + row]);
    }
  }
}

template void multiply_by_elements(const model::TensorCores&, const Mma&, const Matrices<std::uint32_t>&);
template void multiply_by_elements(const model::TensorCores&, const Mma&, const Matrices<std::uint64_t>&);

}  // namespace twinwarp::sim::tensor
