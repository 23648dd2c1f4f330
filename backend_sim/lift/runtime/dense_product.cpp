#include "backend_sim/lift/runtime/dense_product.h"

#include <array>
#include <vector>

#include "backend_sim/lift/runtime/band_product.h"
#include "backend_sim/numerics/soft_float.h"

namespace twinwarp::sim {
namespace {

using numerics::Vectors;
using Words = Matrices<std::uint32_t>;

// Zeros add nothing to a sum, so a sparse A may be written out, unless its metadata names one k twice.
bool multiply_written_out(Product product, Words matrices, Vectors vectors) {
  thread_local std::vector<std::uint32_t> a;
  const unsigned rows = padded_rows(product);
  a.assign(rows * product.k, 0);
  for (unsigned column = 0; column < product.stored_k(); ++column) {
    for (unsigned row = 0; row < product.m; ++row) {
      std::uint32_t& element = a[matrices.depths[column * rows + row] * rows + row];
      if (element != 0) return false;
      element = matrices.a[column * rows + row];
    }
  }
  product.flags &= ~Product::kSparse;
  matrices.a = a.data();
  return multiply_by_bands(product, matrices, vectors);
}

using HalvesOfBytes = std::array<std::uint16_t, 256>;

HalvesOfBytes halves_of(Element element) {
  HalvesOfBytes halves;
  for (unsigned i = 0; i < halves.size(); ++i) halves[i] = to_bits(numerics::kHalf, decode(element, i).value);
  return halves;
}

// The product of halves that the model makes of fp8: two steps from zero, and then C.
bool multiply_widened(Product product, const Words& matrices, Vectors vectors) {
  static const HalvesOfBytes kOfE4m3 = halves_of(Element::kE4m3), kOfE5m2 = halves_of(Element::kE5m2);
  const HalvesOfBytes& halves_a = product.a == Element::kE4m3 ? kOfE4m3 : kOfE5m2;
  const HalvesOfBytes& halves_b = product.b == Element::kE4m3 ? kOfE4m3 : kOfE5m2;
  constexpr unsigned kRows = 16, kColumns = 8;  // Its only shape.
  std::uint32_t a[kRows * kLongestFloatRow], b[kColumns * kLongestFloatRow + kBandRows] = {};
  const std::uint32_t zeros[kRows * kColumns] = {};
  const unsigned depth = product.k;
  for (unsigned k = 0; k < depth; ++k) {
    const unsigned place = k / 2 % 2 * depth / 2 + k / 4 * 2 + k % 2;
    for (unsigned row = 0; row < kRows; ++row) a[place * kRows + row] = halves_a[matrices.a[k * kRows + row]];
    for (unsigned column = 0; column < kColumns; ++column)
      b[column * depth + place] = halves_b[matrices.b[column * depth + k]];
  }
  product.a = product.b = Element::kF16;
  const Steps steps = {steps_of(product)->adder, depth / 2};
  if (!multiply_float_bands(product, {a, b, zeros, matrices.d}, steps, vectors)) return false;
  for (unsigned i = 0; i < kRows * kColumns; ++i) {
    matrices.d[i] = add(steps.adder.result, matrices.d[i], matrices.c[i], numerics::Rounding::kNearestEven);
  }
  return true;
}

}  // namespace

bool multiply_by_bands(const Product& product, const Words& matrices, Vectors vectors) {
  const bool is_integer = product.d == Element::kS32;
  // The rows of sparse fp8 are too long. Its mma also chooses each step by where A is stored, and not by k.
  if (product.unit == Unit::kQuadPairs || product.c != product.d || (!is_integer && product.k > kLongestFloatRow))
    return false;
  if (product.has(Product::kSparse)) return multiply_written_out(product, matrices, vectors);
  if (is_integer) {
    multiply_integer_bands(product, matrices, vectors);
    return true;
  }
  const std::optional<Steps> steps = steps_of(product);
  return steps ? multiply_float_bands(product, matrices, *steps, vectors)
               : multiply_widened(product, matrices, vectors);
}

bool multiply_by_bands(const Product& product, const Matrices<std::uint64_t>& matrices, Vectors vectors) {
  return static_cast<numerics::Rounding>(product.rounding) == numerics::Rounding::kNearestEven &&
         multiply_double_bands(product, matrices, vectors);
}

template <class Word>
void multiply_by_elements(const Product& product, const Matrices<Word>& matrices) {
  const DotProduct dot = dot_product_of(product);
  const unsigned rows = padded_rows(product), count = product.stored_k();
  std::vector<numerics::Number> a(count), b(product.groups() * product.n * product.k), chosen(count);
  for (unsigned i = 0; i < b.size(); ++i) b[i] = decode(product.b, matrices.b[i]);
  for (unsigned row = 0; row < product.m * product.groups(); ++row) {
    for (unsigned i = 0; i < count; ++i) {
      a[i] = decode(product.a, matrices.a[i * rows + row]);
      if (product.has(Product::kNegate)) a[i].value = -a[i].value;
    }
    for (unsigned column = 0; column < product.n; ++column) {
      const numerics::Number* run = &b[(row / product.m * product.n + column) * product.k];
      if (product.has(Product::kSparse)) {
        for (unsigned i = 0; i < count; ++i) chosen[i] = run[matrices.depths[i * rows + row]];
        run = chosen.data();
      }
      matrices.d[column * rows + row] = dot(product, a, {run, count}, matrices.c[column * rows + row]);
    }
  }
}

template void multiply_by_elements(const Product&, const Matrices<std::uint32_t>&);
template void multiply_by_elements(const Product&, const Matrices<std::uint64_t>&);

}  // namespace twinwarp::sim
