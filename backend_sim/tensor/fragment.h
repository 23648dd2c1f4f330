// The description of a warp's matrix multiply-accumulate (MMA), and how its matrices are distributed over the lanes'
// registers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "backend_sim/abi/block_context.h"
#include "backend_sim/numerics/format.h"

namespace twinwarp::sim::tensor {

enum class Element : std::uint8_t { kF16, kBf16, kTf32, kE4m3, kE5m2, kS8, kU8, kS4, kU4, kB1, kF32, kF64, kS32 };

struct ElementInfo {
  std::string_view name;
  unsigned bits;
  numerics::Format format = {};  // Only for a float, which occupies the high bits.

  constexpr bool is_float() const { return format.exponent_bits != 0; }
  constexpr bool is_signed() const { return name[0] == 's'; }  // Only for integers.
};

// In the order of Element.
inline constexpr ElementInfo kElements[] = {
    {"f16", 16, numerics::kHalf},
    {"bf16", 16, numerics::kBfloat},
    {"tf32", 32, numerics::kTensorFloat},
    {"e4m3", 8, numerics::kE4m3},
    {"e5m2", 8, numerics::kE5m2},
    {"s8", 8},
    {"u8", 8},
    {"s4", 4},
    {"u4", 4},
    {"b1", 1},
    {"f32", 32, numerics::kSingle},
    {"f64", 64, numerics::kDouble},
    {"s32", 32},
};

constexpr const ElementInfo& type_of(Element element) { return kElements[static_cast<unsigned>(element)]; }

struct Coordinate {
  unsigned row, column;
};

// A matrix is divided into tiles of 8 rows. Four lanes share a row of a tile, and each holds a run of consecutive
// elements. Tiles are ordered down a band of rows, then across, and then by band.
struct Fragment {
  Element element;
  unsigned rows, columns;
  unsigned run;
  unsigned band;
  bool is_transposed = false;  // The fragment's rows are the MMA's columns.
  unsigned copies = 1;         // How many times a lane's registers repeat.

  constexpr unsigned count() const { return rows * columns / kWarpSize; }  // Distinct elements per lane.
  constexpr unsigned words() const { return count() * type_of(element).bits / 32; }

  // The coordinate of lane 0's element. Another lane's is `lane / 4` rows and `lane % 4` runs further.
  constexpr Coordinate first_coordinate(unsigned index) const {
    const unsigned tile = index / run, down = band / 8, in_band = down * columns / (4 * run);
    return {tile / in_band * band + tile % down * 8, tile % in_band / down * 4 * run + index % run};
  }
};

enum class MmaKind : std::uint8_t {
  kMma,
  kQuadPairs,  // mma.m8n8k4 on halves: four independent MMAs of eight lanes each.
  kWmma,
  kWgmma,  // One warp's 16 rows.
};

// D = A * B + C. B is stored as n rows of k, like A's m rows of k. The struct is passed to the native as raw words.
struct Mma {
  enum Flag : std::uint16_t {
    kSparse = 1,
    kSaturate = 2,
    kXor = 4,
    kNegate = 8,
    kSharedA = 16,
    kTransposedA = 32,  // Consecutive elements in memory or a register run along m (or n).
    kTransposedB = 64,
  };

  std::uint16_t m = 0, n = 0, k = 0;
  std::uint16_t flags = 0;
  Element a = {}, b = {}, c = {}, d = {};
  MmaKind kind = MmaKind::kMma;
  std::uint8_t selector = 0;   // Which lanes of each four hold a sparse A's metadata.
  std::uint16_t rounding = 0;  // A numerics::Rounding, for f64.

  friend constexpr bool operator==(const Mma&, const Mma&) = default;

  constexpr bool has(Flag flag) const { return (flags & flag) != 0; }
  constexpr unsigned stored_k() const { return has(kSparse) ? k / 2 : k; }

  constexpr Fragment fragment_a() const { return factor(a, m, stored_k(), std::min<unsigned>(m, 16)); }
  // The hardware runs a wmma of 8 by 32 as its transpose.
  constexpr Fragment fragment_b() const { return factor(b, n, k, is_wide_wmma() ? 16 : 8); }
  constexpr Fragment accumulator_fragment(Element element) const {
    if (is_wide_wmma()) return {element, n, m, 2, 16, true};
    return {element, m * groups(), n, 2, std::min<unsigned>(m, 16)};
  }
  constexpr unsigned groups() const { return kind == MmaKind::kQuadPairs ? 4 : 1; }

 private:
  constexpr bool is_wide_wmma() const { return kind == MmaKind::kWmma && n == 32; }
  constexpr Fragment factor(Element element, unsigned rows, unsigned columns, unsigned band) const {
    Fragment fragment{element, rows * groups(), columns, std::max(32 / type_of(element).bits, 1U), band};
    if (kind == MmaKind::kWmma && element == Element::kF16) fragment.copies = 8 / fragment.words();
    return fragment;
  }
};

}  // namespace twinwarp::sim::tensor
