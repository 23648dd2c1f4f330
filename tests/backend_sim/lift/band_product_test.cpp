// The vector forms of matrix products, checked against the scalar model at every width that this host has.
#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "backend_sim/tensor/band_product.h"
#include "backend_sim/tensor/dense_product.h"
#include "backend_sim/tensor/fragment_map.h"
#include "backend_sim/tensor/fragment_product.h"

namespace twinwarp::sim::tensor {
namespace {

using enum Element;
using cpu::Vectors;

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

  // Half of the values lie around the point where a signed sum overflows.
  std::uint64_t whole(const ElementInfo& type) {
    const std::uint64_t limit = std::uint64_t{1} << type.bits;
    return below(2) == 0 ? below(limit) : (limit / 2 + below(8) - 4) % limit;
  }

  std::uint64_t real(const ElementInfo& type, Mix mix) {
    const numerics::Format format = type.format;
    const std::uint64_t unit = format.min_normal(), near_one = format.one() - 3 * unit + below(6 * unit);
    std::uint64_t magnitude = near_one;
    if (mix == Mix::kShort) magnitude = near_one & -(unit / 4);
    if (mix == Mix::kTiny) magnitude = below(3 * unit) >> below(2) * below(format.fraction_bits);
    if (mix == Mix::kHuge) magnitude = format.max_value() - below(3 * unit);
    if (mix == Mix::kAnyFinite) magnitude = below(format.max_value() + 1);
    if (mix == Mix::kWithSpecials && below(200) == 0) magnitude = below(2) == 0 ? format.max_value() + 1 : format.nan();
    if (below(8) == 0) magnitude = 0;
    const std::uint64_t bits = mix == Mix::kFullest ? format.one() + unit - 1 : below(2) * format.sign() | magnitude;
    const unsigned ignored = type.bits - format.bits();
    return bits << ignored | below(std::uint64_t{1} << ignored);
  }

  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): a test must repeat.
};

enum class Form { kGeneral, kModerate, kFragments };

template <class Word>
bool multiply_as_fragments(const model::TensorCores& cores, const Mma& mma, const Matrices<Word>& matrices,
                           Vectors vectors) {
  constexpr unsigned kMaxWords = 128;
  const Strides by_columns{1, padded_rows(mma)};
  const FragmentMap sums(mma, mma.accumulator_fragment(mma.d), false, by_columns);
  alignas(64) LaneWords a[kMaxWords], b[kMaxWords], c[kMaxWords], d[kMaxWords];
  FragmentMap(mma, mma.fragment_a(), false, by_columns).pack(matrices.a, a);
  FragmentMap(mma, mma.fragment_b(), false, {mma.k, 1}).pack(matrices.b, b);
  sums.pack(matrices.c, c);
  if (!multiply_fragments(cores, mma, {a, b, c, d}, vectors)) return false;
  sums.unpack(d, matrices.d);
  return true;
}

template <class Word>
bool multiply_in(Form form, const model::TensorCores& cores, const Mma& mma, const Matrices<Word>& matrices,
                 Vectors vectors) {
  if constexpr (sizeof(Word) == 4) {
    if (form == Form::kModerate) return multiply_moderate_bands(mma, matrices, *steps_of(cores, mma), vectors);
    if (form == Form::kGeneral) return multiply_by_bands(cores, mma, matrices, vectors);
  }
  return multiply_as_fragments(cores, mma, matrices, vectors);
}

template <class Word>
void expect_agreement(const Mma& mma, std::string_view model = "h100", Form form = Form::kGeneral) {
  constexpr int kTrials = 400;
  const unsigned rows = padded_rows(mma);
  Source source;
  int taken = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto a = source.matrix<Word>(mma.a, source.mix(), rows * mma.stored_k());
    const auto b = source.matrix<Word>(mma.b, source.mix(), mma.n * mma.k + kBandRows);
    const auto c = source.matrix<Word>(mma.c, source.mix(), rows * mma.n);
    const auto depths = source.depths(rows, mma.stored_k());
    std::vector<Word> expected(c.size());
    const model::TensorCores& cores = model::find_model(model).tensor_cores;
    multiply_by_elements<Word>(cores, mma, {a.data(), b.data(), c.data(), expected.data(), depths.data()});
    for (const Vectors vectors : {Vectors::kBaseline, Vectors::k256, Vectors::k512}) {
      std::vector<Word> d(c.size());
      if (vectors > cpu::widest_vectors()) break;
      const Matrices<Word> matrices = {a.data(), b.data(), c.data(), d.data(), depths.data()};
      if (!multiply_in(form, cores, mma, matrices, vectors)) continue;
      taken += vectors == cpu::widest_vectors();
      for (unsigned i = 0; i < d.size(); ++i) {
        if (i % rows >= mma.m) continue;
        ASSERT_EQ(d[i], expected[i]) << type_of(mma.a).name << " into " << type_of(mma.d).name << ", k " << mma.k
                                     << ", trial " << trial << ", width " << static_cast<int>(vectors);
      }
    }
  }
  EXPECT_GT(taken, kTrials / (form == Form::kGeneral ? 3 : 20))
      << type_of(mma.a).name << " seldom takes the vector form";
}

TEST(BandProduct, FloatsHaveTheModelsBits) {
  constexpr Mma kProducts[] = {
      {16, 8, 16, 0, kF16, kF16, kF32, kF32},
      {16, 8, 8, 0, kF16, kF16, kF16, kF16},
      {32, 8, 16, 0, kF16, kF16, kF16, kF16, MmaKind::kWmma},
      {8, 32, 16, 0, kBf16, kBf16, kF32, kF32, MmaKind::kWmma},
      {16, 24, 16, Mma::kNegate, kBf16, kBf16, kF32, kF32, MmaKind::kWgmma},
      {16, 8, 4, 0, kTf32, kTf32, kF32, kF32},
      {16, 8, 8, 0, kTf32, kTf32, kF32, kF32},
      {16, 16, 8, 0, kTf32, kTf32, kF32, kF32, MmaKind::kWmma},
      {16, 8, 32, 0, kE4m3, kE5m2, kF32, kF32, MmaKind::kWgmma},
      {16, 8, 32, Mma::kNegate, kE5m2, kE4m3, kF16, kF16, MmaKind::kWgmma},
      {16, 8, 32, 0, kE4m3, kE5m2, kF32, kF32},
      {16, 8, 16, 0, kE5m2, kE4m3, kF16, kF16},
      {16, 8, 32, Mma::kSparse, kF16, kF16, kF32, kF32},
      {16, 16, 16, Mma::kSparse | Mma::kNegate, kTf32, kTf32, kF32, kF32, MmaKind::kWgmma},
  };
  for (const Mma& mma : kProducts) expect_agreement<std::uint32_t>(mma);
}

TEST(BandProduct, FloatsHaveTheOtherModelsBits) {
  constexpr Mma kProducts[] = {
      {16, 8, 16, 0, kF16, kF16, kF16, kF16},
      {16, 8, 8, 0, kTf32, kTf32, kF32, kF32},
      {16, 8, 32, 0, kE4m3, kE4m3, kF32, kF32},
      {16, 8, 32, 0, kE5m2, kE4m3, kF16, kF16},
      {16, 8, 32, Mma::kSparse, kF16, kF16, kF32, kF32},
  };
  for (const char* model : {"l4", "rtx5090"}) {
    SCOPED_TRACE(model);
    for (const Mma& mma : kProducts) expect_agreement<std::uint32_t>(mma, model);
  }
}

TEST(BandProduct, ModerateFloatsHaveTheModelsBits) {
  constexpr std::pair<Element, Element> kTypes[] = {
      {kF16, kF16}, {kF16, kF32}, {kBf16, kF32}, {kTf32, kF32}, {kE4m3, kF32}};
  for (const char* model : {"h100", "l4"}) {
    SCOPED_TRACE(model);
    for (const auto& [input, sum] : kTypes)
      expect_agreement<std::uint32_t>({32, 8, kMaxFloatDepth, 0, input, input, sum, sum, MmaKind::kWgmma}, model,
                                      Form::kModerate);
  }
}

TEST(FragmentProduct, HasTheModelsBits) {
  if (cpu::widest_vectors() == Vectors::kBaseline) GTEST_SKIP() << "this machine has no AVX2";
  constexpr Mma kProducts[] = {
      {16, 8, 16, 0, kF16, kF16, kF32, kF32},
      {16, 8, 8, 0, kF16, kF16, kF32, kF32},
      {16, 8, 16, 0, kF16, kF16, kF16, kF16},
      {16, 8, 8, 0, kBf16, kBf16, kF32, kF32},
      {16, 8, 4, 0, kTf32, kTf32, kF32, kF32},
      {16, 8, 8, 0, kTf32, kTf32, kF32, kF32},
      {16, 16, 16, 0, kF16, kF16, kF32, kF32, MmaKind::kWmma},
      {32, 8, 16, 0, kF16, kF16, kF16, kF16, MmaKind::kWmma},
      {32, 8, 16, 0, kBf16, kBf16, kF32, kF32, MmaKind::kWmma},
      {16, 16, 8, 0, kTf32, kTf32, kF32, kF32, MmaKind::kWmma},
      {16, 24, 16, Mma::kNegate, kBf16, kBf16, kF32, kF32, MmaKind::kWgmma},
      {16, 16, 16, Mma::kNegate, kF16, kF16, kF16, kF16, MmaKind::kWgmma},
      {16, 8, 32, 0, kS8, kU8, kS32, kS32},
      {16, 8, 16, Mma::kSaturate, kU8, kS8, kS32, kS32},
      {32, 8, 16, Mma::kSaturate, kS8, kS8, kS32, kS32, MmaKind::kWmma},
      {16, 24, 32, 0, kU8, kU8, kS32, kS32, MmaKind::kWgmma},
  };
  for (const char* model : {"h100", "l4", "rtx5090"}) {
    SCOPED_TRACE(model);
    for (const Mma& mma : kProducts) expect_agreement<std::uint32_t>(mma, model, Form::kFragments);
  }
  expect_agreement<std::uint32_t>({16, 8, 32, 0, kE4m3, kE5m2, kF32, kF32, MmaKind::kWgmma}, "h100", Form::kFragments);
  expect_agreement<std::uint32_t>({16, 16, 32, Mma::kNegate, kE5m2, kE4m3, kF16, kF16, MmaKind::kWgmma}, "h100",
                                  Form::kFragments);
}

TEST(BandProduct, IntegersHaveTheModelsBits) {
  constexpr Mma kProducts[] = {
      {16, 8, 32, 0, kS8, kU8, kS32, kS32},
      {32, 8, 16, Mma::kSaturate, kS8, kS8, kS32, kS32, MmaKind::kWmma},
      {8, 8, 32, Mma::kSaturate, kU4, kS4, kS32, kS32},
      {16, 8, 128, Mma::kSparse, kS4, kS4, kS32, kS32},
      {8, 8, 128, 0, kB1, kB1, kS32, kS32},
      {16, 8, 256, Mma::kXor, kB1, kB1, kS32, kS32},
  };
  for (const Mma& mma : kProducts) expect_agreement<std::uint32_t>(mma);
}

TEST(FragmentProduct, DoublesHaveTheModelsBits) {
  constexpr Mma kProducts[] = {
      {8, 8, 4, 0, kF64, kF64, kF64, kF64},   {8, 8, 4, 0, kF64, kF64, kF64, kF64, MmaKind::kWmma},
      {16, 8, 4, 0, kF64, kF64, kF64, kF64},  {16, 8, 8, 0, kF64, kF64, kF64, kF64},
      {16, 8, 16, 0, kF64, kF64, kF64, kF64},
  };
  for (const Mma& mma : kProducts) expect_agreement<std::uint64_t>(mma, "h100", Form::kFragments);
}

}  // namespace
}  // namespace twinwarp::sim::tensor
