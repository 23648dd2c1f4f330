// fit FOLDER: fits the special function unit's tables to the files that `dump` wrote there, and prints their header.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "backend_sim/numerics/sfu.h"

namespace {

using namespace twinwarp::sim::numerics::sfu;
using Answers = std::vector<float>;

constexpr int kRowSize = 1 << kOffsetBits, kFractionBits = 23;

Answers read_dump(const std::filesystem::path& path, std::size_t count) {
  std::ifstream file(path, std::ios::binary);
  Answers results;
  std::uint64_t value = 0, code = 0;
  unsigned shift = 0;
  for (std::istreambuf_iterator<char> byte(file), end; byte != end && shift < 64; ++byte) {
    code |= static_cast<std::uint64_t>(*byte & 0x7f) << shift;
    shift += 7;
    if (*byte & 0x80) continue;
    value += code >> 1 ^ -(code & 1);
    results.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(value)));
    code = shift = 0;
  }
  if (results.size() != count) throw std::runtime_error(path.string() + " is missing or damaged: run `dump` again");
  return results;
}

// A result says that the sum lies in [low, high).
struct Sample {
  std::int64_t k, square, low, high;
};
using Samples = std::vector<Sample>;

struct Row {
  std::int64_t slope = 0, curve = 0;
  std::int64_t low = 0, high = 0;  // Every constant term in [low, high) gives all the results.
};

// `results` are those of one row, evenly spaced. The sum keeps `kept_bits` after the point.
Samples samples_of(std::span<const float> results, int scale, int kept_bits) {
  const std::size_t count = std::min<std::size_t>(results.size(), kRowSize), stride = results.size() / count;
  Samples samples;
  for (std::size_t i = 0; i < count; ++i) {
    const double result = results[i * stride];
    const int k = static_cast<int>(i * (kRowSize / count));
    const int last_bit = result == 0 ? -kept_bits : std::max(std::ilogb(result) - kFractionBits, -kept_bits);
    const auto low = static_cast<std::int64_t>(std::ldexp(result, scale));
    samples.push_back(
        {k, truncated_square(static_cast<std::uint32_t>(k)), low, low + (std::int64_t{1} << (last_bit + scale))});
  }
  return samples;
}

// Least squares through the midpoints of the intervals.
Row estimate(const Samples& samples) {
  const auto count = static_cast<double>(samples.size());
  double mean_k = 0, mean_square = 0;
  for (const Sample& sample : samples) {
    mean_k += static_cast<double>(sample.k) / count;
    mean_square += static_cast<double>(sample.square) / count;
  }
  double kk = 0, ks = 0, ss = 0, ky = 0, sy = 0;
  for (const Sample& sample : samples) {
    const double k = static_cast<double>(sample.k) - mean_k, s = static_cast<double>(sample.square) - mean_square;
    const double y = static_cast<double>(sample.low + sample.high - 2 * samples[0].low) / 2;
    kk += k * k, ks += k * s, ss += s * s, ky += k * y, sy += s * y;
  }
  const double determinant = kk * ss - ks * ks;
  return {std::llround((ky * ss - sy * ks) / determinant), std::llround((sy * kk - ky * ks) / determinant)};
}

Row constrain(const Samples& samples, std::int64_t slope, std::int64_t curve) {
  Row row = {slope, curve, std::numeric_limits<std::int64_t>::min(), std::numeric_limits<std::int64_t>::max()};
  for (std::size_t i = 0; i < samples.size() && row.low < row.high; ++i) {
    // A large odd stride visits the far parts of the row early, and so soon rejects a wrong candidate.
    const Sample& sample = samples[i * 1'000'003 % samples.size()];
    const std::int64_t rest = slope * sample.k + curve * sample.square;
    row.low = std::max(row.low, sample.low - rest);
    row.high = std::min(row.high, sample.high - rest);
  }
  return row;
}

// Searches outward from the estimate for integer coefficients that reproduce every result.
Row fit_row(const Samples& samples) {
  const Row guess = estimate(samples);
  for (int reach = 0; reach <= 8; ++reach) {
    for (int i = -reach; i <= reach; ++i) {
      for (int j = -reach; j <= reach; ++j) {
        const Row row = constrain(samples, guess.slope + i, guess.curve + j);
        if (row.low < row.high) return row;
      }
    }
  }
  throw std::runtime_error("no row gives the results from " + std::to_string(samples[0].low));
}

struct Quirks {
  bool first_is_exact = false;  // The SFU computes the first result without its table.
  int kept_bits = 0;            // After the point, if fewer than the scale.
};

std::vector<Row> fit_rows(std::span<const float> results, std::size_t count, int scale, Quirks quirks = {}) {
  std::vector<Row> rows;
  const std::size_t size = results.size() / count;
  for (std::size_t i = 0; i < count; ++i) {
    Samples samples = samples_of(results.subspan(i * size, size), scale, quirks.kept_bits ? quirks.kept_bits : scale);
    if (i == 0 && quirks.first_is_exact) samples.erase(samples.begin());
    rows.push_back(fit_row(samples));
  }
  return rows;
}

std::int64_t base_of(const Row& row, int bias) { return (row.low - bias + (1 << kBaseShift) - 1) >> kBaseShift; }

// The low bits that all the constant terms can share.
int find_bias(const std::vector<Row>& rows) {
  for (int bias = 0; bias < 1 << kBaseShift; ++bias) {
    const auto suits = [bias](const Row& row) { return (base_of(row, bias) << kBaseShift) + bias < row.high; };
    if (std::ranges::all_of(rows, suits)) return bias;
  }
  throw std::runtime_error("the rows' constant terms share no low bits");
}

std::int64_t field(std::int64_t value, int bits) {
  if (value >> bits != 0) throw std::runtime_error(std::to_string(value) + " does not fit its field");
  return value;
}

void print_words(const char* name, const char* part, const std::vector<std::int64_t>& words) {
  std::printf("inline constexpr std::uint32_t k%s%s[] = {", name, part);
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::printf("%s0x%08x,", i % 9 ? " " : "\n    ", static_cast<unsigned>(words[i]));
  }
  std::printf("\n};\n");
}

void print_table(const char* name, Shape shape, const std::vector<Row>& rows) {
  const int bias = find_bias(rows);
  std::vector<std::int64_t> bases, factors;
  for (const Row& row : rows) {
    bases.push_back(field(base_of(row, bias), 31));
    factors.push_back(field(row.slope * shape.slope_sign, 32 - kCurveBits) << kCurveBits |
                      field(row.curve * shape.curve_sign, kCurveBits));
  }
  print_words(name, "Bases", bases);
  print_words(name, "Factors", factors);
  std::printf("inline constexpr Table k%sTable = {\n    k%s, %d, k%sBases, k%sFactors};\n\n", name, name, bias, name,
              name);
}

void print_tables(const std::filesystem::path& folder) {
  constexpr std::size_t kBinade = 1 << kFractionBits;
  const auto print = [&](const char* name, Shape shape, const char* file, std::size_t binades, std::size_t rows,
                         Quirks quirks = {}) {
    print_table(name, shape, fit_rows(read_dump(folder / file, binades * kBinade), rows, shape.scale, quirks));
  };
  print("Reciprocal", kReciprocal, "rcp.approx.ftz.f32:3f800000:800000:1", 1, 128);
  print("ReciprocalRoot", kReciprocalRoot, "rsqrt.approx.ftz.f32:3f800000:1000000:1", 2, 128, {true});
  print("Root", kRoot, "sqrt.approx.ftz.f32:3f800000:1000000:1", 2, 128);
  const Answers doubled = read_dump(folder / "ex2.approx.ftz.f32:3f800000:800000:1", kBinade);
  print_table("Exp2", kExp2, fit_rows(doubled, 64, kExp2.scale - 1));
  print("Log2", kLog2, "lg2.approx.ftz.f32:3f800000:800000:1", 1, 64, {true, kLog2FractionBits});
  print("Sine", kSine, "sin.turn:0:800000:1", 1, 64);

  const Answers results = read_dump(folder / "tanh.approx.f32:3b800000:5800000:1", kTanhBinades.size() * kBinade);
  std::vector<Row> rows;
  for (std::size_t i = 0; i < kTanhBinades.size(); ++i) {
    const Binade binade = kTanhBinades[i];
    const auto more = fit_rows(std::span(results).subspan(i * kBinade, kBinade), 1U << binade.row_bits, binade.scale);
    rows.insert(rows.end(), more.begin(), more.end());
  }
  print_table("Tanh", kTanh, rows);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("name the folder that holds the files of `dump`");
  std::printf(
      "// Written by tools/sfu/fit.cpp from a Hopper GPU's results. Do not edit.\n#pragma once\n\n"
      "#include \"backend_sim/numerics/sfu.h\"\n\nnamespace twinwarp::sim::numerics::sfu {\n\n// clang-format off\n");
  print_tables(argv[1]);
  std::printf("// clang-format on\n\n}  // namespace twinwarp::sim::numerics::sfu\n");
} catch (const std::exception& error) {
  std::fprintf(stderr, "fit: %s\n", error.what());
  return 1;
}
