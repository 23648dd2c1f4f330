// The vector form of matrix products, held to the scalar model at every width that this host has.
#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "backend_sim/lift/runtime/dense_product.h"

namespace twinwarp::sim {
namespace {

using enum Element;
using numerics::Vectors;

// Values of one kind fill a whole product, since a single rare one sends it to the scalar model.
enum class Mix { kNearOne, kShort, kFullest, kTiny, kHuge, kAnyFinite, kWithSpecials, kCount };

class Source {
 public:
  template <class Word>
  std::vector<Word> matrix(Element element, Mix mix, unsigned count) {
    std::vector<Word> words(count);
    for (Word& word : words) word = type_of(element).is_float() ? real(type_of(element), mix) : whole(type_of(element));
    return words;
  }

  // Two of each four, which in the last row may be the same one.
  std::vector<std::uint8_t> depths(unsigned rows, unsigned columns) {
    std::vector<std::uint8_t> depths(rows * columns);
    for (unsigned column = 0; column < columns; column += 2) {
      for (unsigned row = 0; row < rows; ++row) {
        const unsigned first = below(4), gap = row == rows - 1 && column == 0 ? below(4) : 1 + below(3);
        depths[column * rows + row] = 2 * column + first;
        depths[(column + 1) * rows + row] = 2 * column + (first + gap) % 4;
      }
    }
    return depths;
  }

  Mix mix() { return static_cast<Mix>(below(static_cast<unsigned>(Mix::kCount))); }

 private:
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

  // Half lie around the point where a signed sum overflows.
  std::uint64_t whole(const ElementType& type) {
    const std::uint64_t limit = std::uint64_t{1} << type.bits;
    return below(2) == 0 ? below(limit) : (limit / 2 + below(8) - 4) % limit;
  }

  std::uint64_t real(const ElementType& type, Mix mix) {
    const numerics::Format format = type.format;
    const std::uint64_t unit = format.least_normal(), near_one = format.one() - 3 * unit + below(6 * unit);
    std::uint64_t magnitude = near_one;
    if (mix == Mix::kShort) magnitude = near_one & -(unit / 4);
    if (mix == Mix::kTiny) magnitude = below(3 * unit) >> below(2) * below(format.fraction_bits);
    if (mix == Mix::kHuge) magnitude = format.greatest() - below(3 * unit);
    if (mix == Mix::kAnyFinite) magnitude = below(format.greatest() + 1);
    if (mix == Mix::kWithSpecials && below(200) == 0) magnitude = below(2) == 0 ? format.greatest() + 1 : format.nan();
    if (below(8) == 0) magnitude = 0;
    const std::uint64_t bits = mix == Mix::kFullest ? format.one() + unit - 1 : below(2) * format.sign() | magnitude;
    const unsigned ignored = type.bits - format.bits();
    return bits << ignored | below(std::uint64_t{1} << ignored);
  }

  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): a test must repeat.
};

template <class Word>
void expect_agreement(const Product& product) {
  constexpr int kTrials = 400;
  const unsigned rows = padded_rows(product);
  Source source;
  int taken = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto a = source.matrix<Word>(product.a, source.mix(), rows * product.stored_k());
    const auto b = source.matrix<Word>(product.b, source.mix(), product.n * product.k + kBandRows);
    const auto c = source.matrix<Word>(product.c, source.mix(), rows * product.n);
    const auto depths = source.depths(rows, product.stored_k());
    std::vector<Word> expected(c.size());
    multiply_by_elements<Word>(product, {a.data(), b.data(), c.data(), expected.data(), depths.data()});
    for (const Vectors vectors : {Vectors::kBaseline, Vectors::k256, Vectors::k512}) {
      std::vector<Word> d(c.size());
      if (vectors > numerics::widest_vectors()) break;
      const Matrices<Word> matrices = {a.data(), b.data(), c.data(), d.data(), depths.data()};
      if (!multiply_by_bands(product, matrices, vectors)) continue;
      taken += vectors == Vectors::kBaseline;
      for (unsigned i = 0; i < d.size(); ++i) {
        if (i % rows >= product.m) continue;
        ASSERT_EQ(d[i], expected[i]) << type_of(product.a).name << " into " << type_of(product.d).name << ", k "
                                     << product.k << ", trial " << trial << ", width " << static_cast<int>(vectors);
      }
    }
  }
  EXPECT_GT(taken, kTrials / 3) << type_of(product.a).name << " seldom takes the vector form";
}

TEST(BandProduct, FloatsHaveTheModelsBits) {
  constexpr Product kProducts[] = {
      {16, 8, 16, 0, kF16, kF16, kF32, kF32},
      {16, 8, 8, 0, kF16, kF16, kF16, kF16},
      {32, 8, 16, 0, kF16, kF16, kF16, kF16, Unit::kWmma},
      {8, 32, 16, 0, kBf16, kBf16, kF32, kF32, Unit::kWmma},
      {16, 24, 16, Product::kNegate, kBf16, kBf16, kF32, kF32, Unit::kWgmma},
      {16, 8, 4, 0, kTf32, kTf32, kF32, kF32},
      {16, 8, 8, 0, kTf32, kTf32, kF32, kF32},
      {16, 16, 8, 0, kTf32, kTf32, kF32, kF32, Unit::kWmma},
      {16, 8, 32, 0, kE4m3, kE5m2, kF32, kF32, Unit::kWgmma},
      {16, 8, 32, Product::kNegate, kE5m2, kE4m3, kF16, kF16, Unit::kWgmma},
      {16, 8, 32, 0, kE4m3, kE5m2, kF32, kF32},
      {16, 8, 16, 0, kE5m2, kE4m3, kF16, kF16},
      {16, 8, 32, Product::kSparse, kF16, kF16, kF32, kF32},
      {16, 16, 16, Product::kSparse | Product::kNegate, kTf32, kTf32, kF32, kF32, Unit::kWgmma},
  };
  for (const Product& product : kProducts) expect_agreement<std::uint32_t>(product);
}

TEST(BandProduct, IntegersHaveTheModelsBits) {
  constexpr Product kProducts[] = {
      {16, 8, 32, 0, kS8, kU8, kS32, kS32},
      {32, 8, 16, Product::kSaturate, kS8, kS8, kS32, kS32, Unit::kWmma},
      {8, 8, 32, Product::kSaturate, kU4, kS4, kS32, kS32},
      {16, 8, 128, Product::kSparse, kS4, kS4, kS32, kS32},
      {8, 8, 128, 0, kB1, kB1, kS32, kS32},
      {16, 8, 256, Product::kXor, kB1, kB1, kS32, kS32},
  };
  for (const Product& product : kProducts) expect_agreement<std::uint32_t>(product);
}

TEST(BandProduct, DoublesHaveTheModelsBits) {
  expect_agreement<std::uint64_t>({8, 8, 4, 0, kF64, kF64, kF64, kF64});
  expect_agreement<std::uint64_t>({16, 8, 16, 0, kF64, kF64, kF64, kF64});
}

}  // namespace
}  // namespace twinwarp::sim
