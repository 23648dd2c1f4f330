// The loops over a band's rows are written for auto-vectorisation: a fixed trip count, no branches, and results in
// local arrays.
#include "backend_sim/tensor/band_product.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <vector>

namespace twinwarp::sim::tensor {
namespace {

template <class T>
using Band = std::array<T, kBandRows>;

// Any sum with kExponentOfZero is below every real exponent, and any sum with kExponentOfSpecial is above kMaxExponent.
constexpr int kExponentOfZero = -1000, kExponentOfSpecial = 3000, kMaxExponent = 256;

float single_power(int exponent) {
  return std::bit_cast<float>((exponent + numerics::kSingle.bias()) << numerics::kSingle.fraction_bits);
}
double double_power(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + numerics::kDouble.bias())
                               << numerics::kDouble.fraction_bits);
}

int choose(bool condition, int yes, int no) { return no ^ ((yes ^ no) & -static_cast<int>(condition)); }

// Each number is `significand * 2^exponent`. The parts are separate, so that no product exceeds the range of a float.
struct Numbers {
  Band<float> significand;
  Band<int> exponent;
};

class Decoder {
 public:
  explicit Decoder(Element element) : Decoder(type_of(element)) {}

  Numbers operator()(const std::uint32_t* words, bool negate = false) const {
    Numbers numbers;
    const std::uint32_t flip = negate ? numerics::kSingle.sign() : 0;
    for (unsigned i = 0; i < kBandRows; ++i) {
      const std::uint32_t word = words[i] << to_top_;
      const int magnitude = static_cast<int>(word << 1 >> to_magnitude_);
      const int field = std::max(magnitude >> fraction_bits_, 1);
      const float size = static_cast<float>(magnitude - ((field - 1) << fraction_bits_)) * last_place_;
      const std::uint32_t sign = (word ^ flip) >> 31 << 31;
      numbers.significand[i] = std::bit_cast<float>(std::bit_cast<std::uint32_t>(size) | sign);
      numbers.exponent[i] =
          choose(magnitude > max_finite_, kExponentOfSpecial, choose(magnitude == 0, kExponentOfZero, field - bias_));
    }
    return numbers;
  }

 private:
  explicit Decoder(const ElementInfo& type)
      : to_top_(32 - type.bits),
        to_magnitude_(33 - type.format.bits()),
        fraction_bits_(type.format.fraction_bits),
        bias_(type.format.bias()),
        max_finite_(type.format.max_value()),
        last_place_(single_power(-fraction_bits_)) {}

  int to_top_, to_magnitude_, fraction_bits_, bias_, max_finite_;
  float last_place_;
};

// numerics::add_products without the final rounding. Each term of `a` is a band of rows, and `b` holds one column's
// terms.
Band<double> add_terms(const numerics::Adder& adder, const Numbers* a, const Numbers* b, unsigned first, unsigned end,
                       const Numbers& c, Band<int>& is_rare) {
  Band<int> max_exponent;
  for (unsigned i = 0; i < kBandRows; ++i) max_exponent[i] = std::max(c.exponent[i], adder.min_exponent);
  for (unsigned k = first; k < end; ++k) {
    const int exponent = b[k / kBandRows].exponent[k % kBandRows];
    for (unsigned i = 0; i < kBandRows; ++i) max_exponent[i] = std::max(max_exponent[i], a[k].exponent[i] + exponent);
  }
  // A term this far below the truncation point vanishes. Clamping here keeps intermediate floats normal.
  constexpr int kLost = -8;
  Band<int> cut;
  for (unsigned i = 0; i < kBandRows; ++i) cut[i] = max_exponent[i] - adder.kept_bits;
  const auto term = [](float significand, int above_cut) {
    return static_cast<int>(significand * single_power(std::max(above_cut, int{kLost})));
  };
  Band<double> exact;
  for (unsigned i = 0; i < kBandRows; ++i) exact[i] = term(c.significand[i], c.exponent[i] - cut[i]);
  // Sixteen products, each below 4, just fit an int with 25 bits after the point.
  constexpr unsigned kMaxProducts = 16;
  for (unsigned group = first; group < end; group += kMaxProducts) {
    Band<int> sum = {};
    for (unsigned k = group; k < std::min(end, group + kMaxProducts); ++k) {
      const int exponent = b[k / kBandRows].exponent[k % kBandRows];
      const float significand = b[k / kBandRows].significand[k % kBandRows];
      for (unsigned i = 0; i < kBandRows; ++i)
        sum[i] += term(a[k].significand[i] * significand, a[k].exponent[i] + exponent - cut[i]);
    }
    for (unsigned i = 0; i < kBandRows; ++i) exact[i] += sum[i];
  }
  for (unsigned i = 0; i < kBandRows; ++i) {
    is_rare[i] |= static_cast<int>(max_exponent[i] > kMaxExponent);
    exact[i] *= double_power(std::min(cut[i], kMaxExponent));
  }
  return exact;
}

// Rounds toward zero. A sum that overflows becomes infinite.
Band<std::uint32_t> to_singles(const Band<double>& exact, unsigned fraction_bits, Band<int>& is_rare) {
  const std::uint64_t kept = ~std::uint64_t{0} << (numerics::kDouble.fraction_bits - fraction_bits);
  Band<std::uint32_t> words;
  for (unsigned i = 0; i < kBandRows; ++i) {
    const auto bits = std::bit_cast<std::uint64_t>(exact[i]);
    words[i] = std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(bits & kept)));
    const auto field = static_cast<std::uint32_t>(bits << 1 >> (numerics::kDouble.fraction_bits + 1));
    is_rare[i] |=
        static_cast<int>(field - 1 < static_cast<unsigned>(numerics::kDouble.bias() - numerics::kSingle.bias()));
  }
  return words;
}

// Rounds to nearest even: adding 2^52 leaves the significand in the low bits.
Band<std::uint32_t> to_halves(const Band<double>& exact) {
  constexpr int kMinExponent = 1 - numerics::kHalf.bias(), kPlaces = numerics::kHalf.fraction_bits,
                kInfinity = numerics::kHalf.infinity();
  Band<std::uint32_t> words;
  for (unsigned i = 0; i < kBandRows; ++i) {
    const auto high = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(exact[i]) >> 32);
    const int exponent = std::max(static_cast<int>(high << 1 >> 21) - numerics::kDouble.bias(), kMinExponent);
    const double places = std::abs(exact[i]) * double_power(kPlaces - exponent) + 0x1p52;
    const auto significand = static_cast<int>(std::bit_cast<std::uint64_t>(places));
    const int magnitude = std::min(((exponent - kMinExponent) << kPlaces) + significand, kInfinity);
    words[i] = magnitude | choose(magnitude == 0, 0, static_cast<int>(high >> 31 << 15));
  }
  return words;
}

bool multiply_floats(const Mma& mma, const Matrices<std::uint32_t>& matrices, const Steps steps) {
  const Decoder decode_a(mma.a), decode_b(mma.b), decode_sums(mma.c);
  const unsigned rows = padded_rows(mma), depth = mma.k;
  Band<int> is_rare = {};
  Numbers a[kMaxFloatDepth], b[kMaxFloatDepth / kBandRows];
  for (unsigned row = 0; row < rows; row += kBandRows) {
    for (unsigned k = 0; k < depth; ++k) a[k] = decode_a(matrices.a + k * rows + row, mma.has(Mma::kNegate));
    for (unsigned column = 0; column < mma.n; ++column) {
      for (unsigned k = 0; k < depth; k += kBandRows) b[k / kBandRows] = decode_b(matrices.b + column * depth + k);
      Band<std::uint32_t> sums;
      std::memcpy(&sums, matrices.c + column * rows + row, sizeof sums);
      for (unsigned k = 0; k < depth; k += steps.length) {
        const Band<double> exact = add_terms(steps.adder, a, b, k, k + steps.length, decode_sums(sums.data()), is_rare);
        sums = mma.d == Element::kF16 ? to_halves(exact) : to_singles(exact, steps.adder.result.fraction_bits, is_rare);
      }
      std::memcpy(matrices.d + column * rows + row, &sums, sizeof sums);
    }
  }
  return is_rare == Band<int>{};
}

// With exponents in these ranges, each product, each sum and each sum's scale factor is a normal float. So terms need
// no separate exponents, and sums stay floats from step to step.
constexpr int kModerateFactor = 40, kModerateSum = 77, kLeastModerateSum = -100;

// Returns the numbers with their whole values in place of their significands.
Numbers with_values(Numbers numbers, int max_exponent, Band<int>& is_rare) {
  for (unsigned i = 0; i < kBandRows; ++i) {
    const int exponent = choose(numbers.exponent[i] == kExponentOfZero, 0, numbers.exponent[i]);
    is_rare[i] |= static_cast<int>(std::abs(exponent) > max_exponent);
    numbers.significand[i] *= single_power(exponent);
  }
  return numbers;
}

// The adder's rounding, for a moderate sum. A half that overflows is left too large.
template <bool kToHalf>
float round_moderate(double exact, std::uint64_t kept) {
  const auto bits = std::bit_cast<std::uint64_t>(exact);
  if (!kToHalf) return static_cast<float>(std::bit_cast<double>(bits & kept));
  const int field = static_cast<int>(static_cast<std::uint32_t>(bits >> 32) << 1 >> 21);
  const int exponent = std::max(field - numerics::kDouble.bias(), 1 - numerics::kHalf.bias());
  const double shifter = 1.5 * double_power(exponent + numerics::kDouble.fraction_bits - numerics::kHalf.fraction_bits);
  return static_cast<float>(exact + shifter - shifter);
}

// One step for a band of kBandColumns columns. `b` has kMaxFloatDepth terms for each.
template <bool kToHalf>
void add_moderate_terms(const numerics::Adder& adder, const Numbers* a, const Numbers* b, unsigned first, unsigned end,
                        Band<float>* sums, Band<int>& is_rare) {
  constexpr unsigned kRuns = kMaxFloatDepth / kBandRows;
  const int least = std::max({adder.min_exponent, kLeastModerateSum}), kept_bits = adder.kept_bits;
  const int least_of_sum = kToHalf ? 1 - numerics::kHalf.bias() : least;
  const std::uint64_t kept = ~std::uint64_t{0} << (numerics::kDouble.fraction_bits - adder.result.fraction_bits);
  Band<int> top[kBandColumns], total[kBandColumns] = {};
  Band<float> scale[kBandColumns];
#pragma GCC unroll 4
  for (unsigned j = 0; j < kBandColumns; ++j) {
    for (unsigned i = 0; i < kBandRows; ++i) {
      const int field = static_cast<int>(std::bit_cast<std::uint32_t>(sums[j][i]) << 1 >> 24);
      top[j][i] = choose(field == 0, least, std::max(field - numerics::kSingle.bias(), least_of_sum));
    }
  }
  for (unsigned k = first; k < end; ++k) {
#pragma GCC unroll 4
    for (unsigned j = 0; j < kBandColumns; ++j) {
      const int exponent = b[j * kRuns + k / kBandRows].exponent[k % kBandRows];
      for (unsigned i = 0; i < kBandRows; ++i) top[j][i] = std::max(top[j][i], a[k].exponent[i] + exponent);
    }
  }
#pragma GCC unroll 4
  for (unsigned j = 0; j < kBandColumns; ++j) {
    for (unsigned i = 0; i < kBandRows; ++i) scale[j][i] = single_power(kept_bits - top[j][i]);
  }
  for (unsigned k = first; k < end; ++k) {
#pragma GCC unroll 4
    for (unsigned j = 0; j < kBandColumns; ++j) {
      const float value = b[j * kRuns + k / kBandRows].significand[k % kBandRows];
      for (unsigned i = 0; i < kBandRows; ++i)
        total[j][i] += static_cast<int>(a[k].significand[i] * value * scale[j][i]);
    }
  }
#pragma GCC unroll 4
  for (unsigned j = 0; j < kBandColumns; ++j) {
    Band<float> rounded;
    for (unsigned i = 0; i < kBandRows; ++i) {
      const double exact = static_cast<double>(total[j][i]) + static_cast<int>(sums[j][i] * scale[j][i]);
      rounded[i] = round_moderate<kToHalf>(exact * single_power(top[j][i] - kept_bits), kept);
    }
    sums[j] = rounded;
    for (unsigned i = 0; kToHalf && i < kBandRows; ++i) is_rare[i] |= static_cast<int>(std::abs(rounded[i]) >= 0x1p16F);
  }
}

template <bool kToHalf>
bool multiply_moderate(const Mma& mma, const Matrices<std::uint32_t>& matrices, const Steps steps) {
  const Decoder decode_a(mma.a), decode_b(mma.b), decode_sums(mma.c);
  const unsigned rows = padded_rows(mma);
  Band<int> is_rare = {};
  Numbers a[kMaxFloatDepth];
  std::vector<Numbers> b(mma.n * kMaxFloatDepth / kBandRows);
  for (unsigned run = 0; run < b.size(); ++run)
    b[run] = with_values(decode_b(matrices.b + run * kBandRows), kModerateFactor, is_rare);
  for (unsigned row = 0; row < rows; row += kBandRows) {
    for (unsigned k = 0; k < kMaxFloatDepth; ++k)
      a[k] = with_values(decode_a(matrices.a + k * rows + row), kModerateFactor, is_rare);
    for (unsigned column = 0; column < mma.n; column += kBandColumns) {
      Band<float> sums[kBandColumns];
      for (unsigned j = 0; j < kBandColumns; ++j)
        sums[j] = with_values(decode_sums(matrices.c + (column + j) * rows + row), kModerateSum, is_rare).significand;
      if (is_rare != Band<int>{}) return false;
      for (unsigned k = 0; k < kMaxFloatDepth; k += steps.length) {
        add_moderate_terms<kToHalf>(steps.adder, a, &b[column * kMaxFloatDepth / kBandRows], k, k + steps.length, sums,
                                    is_rare);
      }
      for (unsigned j = 0; j < kBandColumns; ++j) {
        Band<double> exact;
        for (unsigned i = 0; i < kBandRows; ++i) exact[i] = sums[j][i];
        const auto words = kToHalf ? to_halves(exact) : std::bit_cast<Band<std::uint32_t>>(sums[j]);
        std::memcpy(matrices.d + (column + j) * rows + row, &words, sizeof words);
      }
    }
  }
  return is_rare == Band<int>{};
}

void multiply_integers(const Mma& mma, const Matrices<std::uint32_t>& matrices, const auto& multiply) {
  const auto sign_of = [](Element element) { return type_of(element).is_signed() << (type_of(element).bits - 1); };
  const int sign_a = sign_of(mma.a), sign_b = sign_of(mma.b);
  const bool saturates = mma.has(Mma::kSaturate);
  const unsigned rows = padded_rows(mma), depth = mma.k;
  for (unsigned row = 0; row < rows; row += kBandRows) {
    for (unsigned column = 0; column < mma.n; column += kBandColumns) {
      Band<int> sums[kBandColumns] = {};
      for (unsigned k = 0; k < depth; ++k) {
        const std::uint32_t* a = matrices.a + k * rows + row;
#pragma GCC unroll 4
        for (unsigned j = 0; j < kBandColumns; ++j) {
          const int b = static_cast<int>(matrices.b[(column + j) * depth + k] ^ sign_b) - sign_b;
          for (unsigned i = 0; i < kBandRows; ++i) sums[j][i] += multiply(static_cast<int>(a[i] ^ sign_a) - sign_a, b);
        }
      }
#pragma GCC unroll 4
      for (unsigned j = 0; j < kBandColumns; ++j) {
        const std::uint32_t* c = matrices.c + (column + j) * rows + row;
        Band<int> d;
        for (unsigned i = 0; i < kBandRows; ++i) {
          const std::uint32_t total = c[i] + sums[j][i];
          const bool overflows = ((total ^ c[i]) & (total ^ sums[j][i])) >> 31 != 0;
          d[i] = choose(overflows & saturates, INT32_MAX + (c[i] >> 31), total);
        }
        std::memcpy(matrices.d + (column + j) * rows + row, &d, sizeof d);
      }
    }
  }
}

}  // namespace

bool multiply_float_bands(const Mma& mma, const Matrices<std::uint32_t>& matrices, const Steps& steps,
                          cpu::Vectors vectors) {
  return cpu::with_vectors(vectors, [&] { return multiply_floats(mma, matrices, steps); });
}

bool multiply_moderate_bands(const Mma& mma, const Matrices<std::uint32_t>& matrices, const Steps& steps,
                             cpu::Vectors vectors) {
  // A step's products, each below 4, must fit an int.
  if (steps.length << steps.adder.kept_bits > 1U << 29) return false;
  return cpu::with_vectors(vectors, [&] {
    return mma.d == Element::kF16 ? multiply_moderate<true>(mma, matrices, steps)
                                  : multiply_moderate<false>(mma, matrices, steps);
  });
}

void multiply_integer_bands(const Mma& mma, const Matrices<std::uint32_t>& matrices, cpu::Vectors vectors) {
  cpu::with_vectors(vectors, [&] {
    if (mma.has(Mma::kXor)) return multiply_integers(mma, matrices, std::bit_xor{});
    multiply_integers(mma, matrices, std::multiplies{});
  });
}

}  // namespace twinwarp::sim::tensor
