// The shape of the special function unit's tables. tools/sfu fits their rows, and explains how.
//
// An argument's top bits choose a row, and its next kOffsetBits are k. The function's value is then
//   (base << kBaseShift) + bias + slope_sign * slope * k + curve_sign * curve * truncated_square(k)
// in units of 2^-scale, truncated to an f32.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace twinwarp::sim::numerics::sfu {

constexpr int kOffsetBits = 17, kBaseShift = 10, kCurveBits = 15;

struct Shape {
  int scale;
  int slope_sign, curve_sign;
};

constexpr Shape kReciprocal = {40, -1, 1}, kReciprocalRoot = {40, -1, 1}, kRoot = {40, 1, -1}, kExp2 = {38, 1, 1},
                kLog2 = {39, 1, -1}, kSine = {39, 1, -1}, kTanh = {41, 1, -1};

// A logarithm keeps only this many bits after the point.
constexpr int kLog2FractionBits = 36;

// Each binade of tanh's argument has rows of its own, 2^row_bits of them, and its own scale.
struct Binade {
  int row_bits, scale;
};
constexpr int kFirstTanhExponent = -8;
constexpr std::array<Binade, 11> kTanhBinades = {
    {{0, 41}, {0, 40}, {0, 39}, {1, 39}, {1, 38}, {2, 38}, {2, 37}, {2, 36}, {3, 37}, {4, 39}, {3, 39}}};

struct Table {
  Shape shape;
  int bias;
  std::span<const std::uint32_t> bases;
  std::span<const std::uint32_t> factors;  // slope << kCurveBits | curve
};

// k * k / 2^19, without the partial products that weigh less than one. `Word` is 32 unsigned bits, or code that
// computes one.
template <class Word>
constexpr Word truncated_square(Word k) {
  // Bit 10 + b of k adds the low byte's top b bits. For b from 3 to 6, each factor gets a byte, and one multiplication
  // sums them all.
  constexpr int kSpread = 0x204081;
  const Word high = k >> 10, tops = (k >> 2 & 63) * kSpread & 0x070f1f3f, bits = (k >> 13) * kSpread & 0x01010101;
  const Word small = (k & 0xc0) * (k & 0x1800) >> 18;  // For b of 1 and 2.
  return ((tops * bits >> 24) + small) + high * (high + high + (k >> 8 & 3));
}

}  // namespace twinwarp::sim::numerics::sfu
