// Roundings and approximations, checked against the host's floating-point unit and its C library.
#include <bit>
#include <cfenv>
#include <cmath>
#include <functional>
#include <random>

#include "backend_sim/numerics/soft_float.h"
#include "tests/backend_sim/lift/snippet.h"

namespace twinwarp::sim {
namespace {

using numerics::Format;
using Reference = std::function<std::uint64_t(Inputs)>;

constexpr std::pair<std::string_view, int> kModes[] = {
    {"rn", FE_TONEAREST}, {"rz", FE_TOWARDZERO}, {"rm", FE_DOWNWARD}, {"rp", FE_UPWARD}};

float f32(std::uint64_t bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }
double f64(std::uint64_t bits) { return std::bit_cast<double>(bits); }
std::uint64_t bits_of(float x) { return std::bit_cast<std::uint32_t>(x); }
std::uint64_t bits_of(double x) { return std::bit_cast<std::uint64_t>(x); }
std::uint64_t merge_nans(Format format, std::uint64_t x) {
  return (x & ~format.sign()) > format.infinity() ? format.nan() : x;
}

// Short fractions make ties, and near or extreme exponents make cancellation, underflow and overflow.
std::vector<Inputs> hard_rows(Format format) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  const std::uint64_t top = 2 * format.bias() + 1;
  std::vector<Inputs> rows(8192);
  for (Inputs& row : rows) {
    for (std::uint64_t& x : row) {
      const std::uint64_t exponents[] = {random() % 3, top - random() % 3, format.bias() - 2 + random() % 4,
                                         random() % top};
      std::uint64_t fraction = random() << random() % (format.fraction_bits + 4);
      if (random() % 4 == 0) fraction = ~fraction;
      x = (random() & format.sign()) | exponents[random() % 4] << format.fraction_bits | fraction % format.min_normal();
    }
  }
  return rows;
}

class Roundings : public Snippet {
 protected:
  void expect_same(const std::string& body, Format from, Format to, int mode, const Reference& reference) {
    const std::vector<Inputs> rows = hard_rows(from);
    const std::vector<std::uint64_t> results = run(body, rows);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::fesetround(mode);
      const std::uint64_t expected = reference(rows[i]);
      std::fesetround(FE_TONEAREST);
      ASSERT_EQ(merge_nans(to, results[i]), merge_nans(to, expected))
          << fmt::format("{} on {:x}", body, fmt::join(rows[i], " "));
    }
  }

  // `body` has `{}` where the rounding goes.
  void expect_in_every_mode(const std::string& body, Format from, Format to, const Reference& reference) {
    for (const auto& [name, mode] : kModes)
      expect_same(fmt::format(fmt::runtime(body), name), from, to, mode, reference);
  }

  template <class Float>
  void expect_arithmetic(Format format, Float (*value)(std::uint64_t)) {
    const auto check = [&](std::string_view opcode, int inputs, auto operation) {
      std::string body = fmt::format("{0}.{{}}.f{1} d{1}", opcode, format.bits());
      for (int i = 0; i < inputs; ++i) body += fmt::format(", {}{}", "abc"[i], format.bits());
      expect_in_every_mode(body + ";", format, format,
                           [&](Inputs in) { return bits_of(operation(value(in[0]), value(in[1]), value(in[2]))); });
    };
    check("add", 2, [](Float a, Float b, Float) { return a + b; });
    check("sub", 2, [](Float a, Float b, Float) { return a - b; });
    check("mul", 2, [](Float a, Float b, Float) { return a * b; });
    check("div", 2, [](Float a, Float b, Float) { return a / b; });
    check("fma", 3, [](Float a, Float b, Float c) { return std::fma(a, b, c); });
    check("sqrt", 1, [](Float a, Float, Float) { return std::sqrt(a); });
  }

  void expect_close(std::string_view opcode, double from, double to, double (*exact)(double), double bound) {
    std::vector<Inputs> rows(1024);
    for (std::size_t i = 0; i < rows.size(); ++i)
      rows[i][0] = bits_of(static_cast<float>(from + (to - from) * i / rows.size()));
    const auto results = run(fmt::format("{}.approx.f32 d32, a32;", opcode), rows);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double expected = exact(f32(rows[i][0]));
      ASSERT_NEAR(f32(results[i]), expected, bound * std::max(1.0, std::abs(expected)))
          << opcode << " of " << f32(rows[i][0]);
    }
  }
};

using numerics::kBfloat;
using numerics::kDouble;
using numerics::kHalf;
using numerics::kSingle;

TEST_P(Roundings, SinglesMatchTheHost) { expect_arithmetic(kSingle, f32); }
TEST_P(Roundings, DoublesMatchTheHost) { expect_arithmetic(kDouble, f64); }

TEST_P(Roundings, ConversionsMatchTheHost) {
  expect_in_every_mode("cvt.{}.f32.f64 d32, a64;", kDouble, kSingle,
                       [](Inputs in) { return bits_of(static_cast<float>(f64(in[0]))); });
  expect_in_every_mode("cvt.{}.f32.s64 d32, a64;", kDouble, kSingle,
                       [](Inputs in) { return bits_of(static_cast<float>(static_cast<std::int64_t>(in[0]))); });
  expect_in_every_mode("cvt.{}.f64.s64 d64, a64;", kDouble, kDouble,
                       [](Inputs in) { return bits_of(static_cast<double>(static_cast<std::int64_t>(in[0]))); });
}

// The integer arithmetic, which the f64 tests check against the host, is written for any format.
TEST_P(Roundings, HalvesMatchTheIntegerArithmetic) {
  constexpr auto kNearest = numerics::Rounding::kNearestEven;
  for (const auto& [name, type] : {std::pair("f16", kHalf), std::pair("bf16", kBfloat)}) {
    const Format format = type;
    expect_same(fmt::format("add.{} d16, a16, b16;", name), format, format, FE_TONEAREST,
                [&](Inputs in) { return numerics::add(format, in[0], in[1], kNearest); });
    expect_same(fmt::format("fma.rn.{} d16, a16, b16, c16;", name), format, format, FE_TONEAREST,
                [&](Inputs in) { return numerics::multiply_add(format, in[0], in[1], in[2], kNearest); });
    expect_same(fmt::format("min.{} d16, a16, b16;", name), format, format, FE_TONEAREST,
                [&](Inputs in) { return numerics::minimum(format, in[0], in[1]); });
  }
}

// The bounds are the PTX ISA's.
TEST_P(Roundings, ApproximationsAreWithinTheirBounds) {
  expect_close("ex2", -20, 120, std::exp2, 0x1p-22);
  expect_close("lg2", 0.01, 8, std::log2, 0x1p-22);
  expect_close("sin", -2 * M_PI, 2 * M_PI, std::sin, std::exp2(-20.5));
  expect_close("cos", -2 * M_PI, 2 * M_PI, std::cos, std::exp2(-20.5));
  expect_close("tanh", -10, 10, std::tanh, 0x1p-11);
}

INSTANTIATE_TEST_SUITE_P(Lift, Roundings, kEachTier, schedule_name);

}  // namespace
}  // namespace twinwarp::sim
