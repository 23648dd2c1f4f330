// How the texture unit converts stored channels to results, with and without filtering.
#pragma once

#include <cstdint>
#include <span>

namespace twinwarp::sim::numerics {

// How a channel is stored, and read.
enum class Encoding : std::uint8_t {
  kU8,
  kS8,
  kU16,
  kS16,
  kU32,
  kS32,
  kUnorm8,
  kSnorm8,
  kUnorm16,
  kSnorm16,
  kSrgb8,
  kHalf,
  kSingle
};

constexpr bool is_integer(Encoding encoding) { return encoding <= Encoding::kS32; }

// One channel of 2x2 texels. The weights of all the quads in a blend add up to 256.
struct Quad {
  std::uint32_t codes[4];
  std::uint32_t weights[4];
  bool takes_part[4];  // A contributing texel's weight may still have been rounded to 0.
};

// These return the bits of a register.
std::uint32_t read_point(Encoding encoding, std::uint32_t code);
std::uint32_t read_gathered(Encoding encoding, std::uint32_t code);
std::uint32_t blend(Encoding encoding, std::span<const Quad> quads);

// These return the bits to store.
std::uint32_t encode_border(Encoding encoding, float color);
std::uint32_t encode_store(Encoding encoding, std::uint32_t bits);

}  // namespace twinwarp::sim::numerics
