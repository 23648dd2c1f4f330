#include "backend_sim/numerics/texel.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "backend_sim/numerics/format.h"
#include "backend_sim/numerics/texture_tables.h"

namespace twinwarp::sim::numerics {
namespace {

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

constexpr uint32_t kSign = kSingle.sign();

// The float that is exactly `magnitude * 2^exponent`, which is zero or normal.
uint32_t pack(uint64_t magnitude, int exponent) {
  if (magnitude == 0) return 0;
  const int zeros = std::countl_zero(magnitude);
  return ((exponent + 63 - zeros + kSingle.bias() - 1) << 23) + (magnitude << zeros >> 40);
}

uint32_t widen_half(uint32_t half) {
  const uint32_t sign = (half & kHalf.sign()) << 16, rest = half & kHalf.nan();
  if (rest >= kHalf.infinity()) return sign | kSingle.infinity() | rest << 13;
  return sign | (rest < kHalf.min_normal() ? pack(rest, -24) : (rest << 13) + ((kSingle.bias() - kHalf.bias()) << 23));
}

uint32_t truncate_to_half(uint32_t single) {
  const uint32_t sign = (single & kSign) >> 16, rest = single & ~kSign;
  if (rest >= kSingle.infinity())
    return sign | (rest >> 13 & kHalf.nan()) | (rest > kSingle.infinity() && (rest >> 13 & 0x3ff) == 0);
  const int exponent = static_cast<int>(rest >> 23) - kSingle.bias() + kHalf.bias();
  if (exponent > 0) return sign | std::min<uint32_t>(exponent << 10 | (rest >> 13 & 0x3ff), kHalf.max_value());
  return sign | ((rest & 0x7fffff) | 0x800000) >> std::min(14 - exponent, 31);
}

// The nearest float to `count / kWhole`, clamped at -1. No such quotient is a tie.
template <uint32_t kWhole>
uint32_t fraction(int32_t count) {
  if (count == 0) return 0;
  const uint64_t quotient = (uint64_t{std::min<uint32_t>(std::abs(count), kWhole)} << 47) / kWhole;
  return (count < 0 ? kSign : 0) | pack(quotient + (std::bit_floor(quotient) >> 24), -47);
}

int32_t signed_8(uint32_t code) { return static_cast<std::int8_t>(code); }
int32_t signed_16(uint32_t code) { return static_cast<std::int16_t>(code); }

// Converts a weighted sum of signed bytes, in 256ths.
uint32_t signed_byte_fraction(int32_t sum) { return fraction<32767>(sum + ((257 * (sum >> 4) + 1024) >> 11)); }

int32_t weighted_sum(std::span<const Quad> quads, auto value_of) {
  int32_t sum = 0;
  for (const Quad& quad : quads) {
    for (int i = 0; i < 4; ++i)
      sum += static_cast<int32_t>(quad.weights[i]) * static_cast<int32_t>(value_of(quad.codes[i]));
  }
  return sum;
}

// Rounds `sum * 2^exponent` to the format, with ties away from zero, and widens it to f32. An f32 subnormal is flushed.
template <Format kFormat>
uint32_t round_sum(int64_t sum, int exponent) {
  uint64_t magnitude = std::abs(sum);
  int excess = static_cast<int>(std::bit_width(magnitude)) - static_cast<int>(kFormat.fraction_bits + 1);
  if (kFormat == kHalf) excess = std::max(excess, -24 - exponent);
  if (excess > 0) {
    magnitude = ((magnitude >> (excess - 1)) + 1) >> 1;
    exponent += excess;
  }
  const bool is_tiny = static_cast<int>(std::bit_width(magnitude)) + exponent < 2 - kSingle.bias();
  return (sum < 0 ? kSign : 0) | (is_tiny ? 0 : pack(magnitude, exponent));
}

// For a blend in which a contributing channel is infinite or a NaN.
template <Format kFormat>
uint32_t blend_infinities(std::span<const Quad> quads) {
  uint32_t result = 0;
  for (const Quad& quad : quads) {
    for (int i = 0; i < 4; ++i) {
      const uint32_t code = quad.codes[i], rest = code & kFormat.nan();
      if (!quad.takes_part[i] || rest < kFormat.infinity()) continue;
      result = rest > kFormat.infinity() || (result != 0 && result != code) ? kFormat.nan() : code;
    }
  }
  return kFormat == kHalf ? widen_half(result) : result;
}

// Accumulates the sums of quads, each scaled by its own exponent, at an exponent that is a multiple of four.
class QuadSum {
 public:
  void add(int64_t sum, int exponent) {
    const int base = std::max(base_, exponent & ~3);
    total_ = (total_ >> std::min(base - base_, 63)) + (sum * 8 >> std::min(base + 3 - exponent, 63));
    base_ = base;
  }

  int64_t total() const { return total_; }
  int base() const { return base_; }

 private:
  int64_t total_ = 0;
  int base_ = 0;
};

// A quad is aligned to its largest channel, and keeps four guard bits.
template <Format kFormat>
uint32_t blend_floats(std::span<const Quad> quads) {
  constexpr int kGuardBits = 4, kFraction = kFormat.fraction_bits;
  QuadSum all;
  uint32_t all_signs = kFormat.sign();
  for (const Quad& quad : quads) {
    uint32_t largest = kFormat.min_normal();
    for (int i = 0; i < 4; ++i) {
      const uint32_t magnitude = quad.codes[i] & kFormat.nan();
      if (magnitude >= kFormat.infinity() && quad.takes_part[i]) return blend_infinities<kFormat>(quads);
      largest = std::max(largest, quad.weights[i] != 0 ? magnitude : 0);
      all_signs &= quad.takes_part[i] ? quad.codes[i] : ~0U;
    }
    const uint32_t max_exponent = largest >> kFraction;
    int64_t sum = 0;
    for (int i = 0; i < 4; ++i) {
      const uint32_t code = quad.codes[i], exponent = (code & kFormat.nan()) >> kFraction;
      const uint32_t stored = code & (kFormat.min_normal() - 1), subnormal = kFormat == kHalf ? stored : 0;
      const uint32_t significand = (exponent != 0 ? stored | kFormat.min_normal() : subnormal) << kGuardBits;
      const int64_t term =
          int64_t{quad.weights[i]} * (significand >> std::min(max_exponent - std::max(exponent, 1U), 31U));
      sum += (code & kFormat.sign()) != 0 ? -term : term;
    }
    all.add(sum, static_cast<int>(max_exponent));
  }
  if (all.total() == 0) return all_signs != 0 ? kSign : 0;
  return round_sum<kFormat>(all.total(), all.base() - kFormat.bias() - kFraction - kGuardBits - 8);
}

// Each eight codes share the exponent of the last of them, and a quad keeps eight bits of its largest value.
uint32_t blend_srgb(std::span<const Quad> quads) {
  constexpr int kBias = 2;  // Aligns these exponents with those of floats.
  QuadSum all;
  for (const Quad& quad : quads) {
    uint32_t largest = kSrgbToLinear[7];
    for (int i = 0; i < 4; ++i)
      largest = std::max(largest, quad.weights[i] != 0 ? kSrgbToLinear[quad.codes[i] | 7] : 0);
    const int cut = static_cast<int>(std::bit_width(largest)) - 8;
    int64_t sum = 0;
    for (int i = 0; i < 4; ++i) sum += int64_t{quad.weights[i]} * (kSrgbToLinear[quad.codes[i]] >> cut);
    all.add(sum, cut + kBias);
  }
  return round_sum<kHalf>(all.total(), all.base() - kBias - 24);
}

// The colour is truncated to four more bits than the code has, and then rounded with ties going down.
uint32_t encode_fraction(float color, int bits, bool is_signed) {
  const double clamped = color > 0 ? std::min(color, 1.0F) : color < 0 && is_signed ? std::min(-color, 1.0F) : 0;
  const auto fixed = static_cast<int64_t>(clamped * (1 << (bits + 4)));
  const int64_t code = (fixed * ((1 << bits) - 1) + (1 << (bits + 3)) - 1) >> (bits + 4);
  return color < 0 ? -code & ((2 << bits) - 1) : code;
}

// The number of codes whose upper edge, by the sRGB formula, the colour reaches.
uint32_t encode_srgb(float color) {
  const auto power = [](double base, int count) {
    double result = 1;
    while (count-- > 0) result *= base;
    return result;
  };
  uint32_t code = 0;
  for (; code < 255 && color > 0; ++code) {
    const double edge = (code + 0.4989) / 255;
    if (edge <= 0.04045 ? color * 12.92 < edge : power(color, 5) < power((edge + 0.055) / 1.055, 12)) break;
  }
  return code;
}

}  // namespace

uint32_t read_point(Encoding encoding, uint32_t code) {
  switch (encoding) {
    case Encoding::kS8:
      return signed_8(code);
    case Encoding::kS16:
      return signed_16(code);
    case Encoding::kUnorm8:
      return fraction<255>(static_cast<int32_t>(code));
    case Encoding::kSnorm8:
      return fraction<127>(signed_8(code));
    case Encoding::kUnorm16:
      return fraction<65535>(static_cast<int32_t>(code));
    case Encoding::kSnorm16:
      return fraction<32767>(signed_16(code));
    case Encoding::kSrgb8:
      return pack(kSrgbToLinear[code], -16);
    case Encoding::kHalf:
      return widen_half(code);
    default:
      return code;
  }
}

// A gathered texel passes through the filter, with the full weight.
uint32_t read_gathered(Encoding encoding, uint32_t code) {
  if (encoding == Encoding::kSrgb8) return read_point(encoding, code);
  const Quad alone{{code}, {256}, {true}};
  return blend(encoding, {&alone, 1});
}

uint32_t blend(Encoding encoding, std::span<const Quad> quads) {
  const auto itself = [](uint32_t code) { return code; };
  switch (encoding) {
    case Encoding::kSingle:
      return blend_floats<kSingle>(quads);
    case Encoding::kHalf:
      return blend_floats<kHalf>(quads);
    case Encoding::kUnorm8:
      return fraction<65535>((weighted_sum(quads, itself) * 257 + 128) >> 8);
    case Encoding::kUnorm16:
      return fraction<65535>((weighted_sum(quads, itself) + 128) >> 8);
    case Encoding::kSnorm8:
      return signed_byte_fraction(weighted_sum(quads, signed_8));
    case Encoding::kSnorm16:
      return fraction<32767>((weighted_sum(quads, signed_16) + 128) >> 8);
    case Encoding::kSrgb8:
      return blend_srgb(quads);
    default:
      return read_point(encoding, quads[0].codes[0]);
  }
}

uint32_t encode_border(Encoding encoding, float color) {
  const auto bits = std::bit_cast<uint32_t>(color);
  switch (encoding) {
    case Encoding::kU8:
    case Encoding::kS8:
      return bits & 0xff;
    case Encoding::kU16:
    case Encoding::kS16:
      return bits & 0xffff;
    case Encoding::kUnorm8:
      return encode_fraction(color, 8, false);
    case Encoding::kSnorm8:
      return encode_fraction(color, 7, true);
    case Encoding::kUnorm16:
      return encode_fraction(color, 16, false);
    case Encoding::kSnorm16:
      return encode_fraction(color, 15, true);
    case Encoding::kSrgb8:
      return encode_srgb(color);
    case Encoding::kHalf:
      return truncate_to_half(bits);
    default:
      return bits;
  }
}

uint32_t encode_store(Encoding encoding, uint32_t bits) {
  switch (encoding) {
    case Encoding::kU8:
      return std::min(bits, 0xffU);
    case Encoding::kU16:
      return std::min(bits, 0xffffU);
    case Encoding::kS8:
      return std::clamp(static_cast<int32_t>(bits), -0x80, 0x7f);
    case Encoding::kS16:
      return std::clamp(static_cast<int32_t>(bits), -0x8000, 0x7fff);
    case Encoding::kHalf:
      return truncate_to_half(bits);
    default:
      return bits;
  }
}

}  // namespace twinwarp::sim::numerics
