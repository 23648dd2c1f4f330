// The 128 bytes of a tensor map, as an sm_90 GPU reads them. Our libcuda writes them, and the simulator reads them.
#pragma once

#include <cstdint>

namespace twinwarp {

class TensorMap {
 public:
  static constexpr unsigned kMaxAxes = 5, kStrideUnit = 16;

  // The numbers of `tensormap.replace`.
  enum Type : unsigned { kU8, kU16, kU32, kS32, kU64, kS64, kF16, kF32, kF32Ftz, kF64, kBf16, kTf32, kTf32Ftz, kTypes };

  enum class Field : std::uint32_t {
    kAddress,
    kLastAxis,
    kType,
    kInterleave,
    kSwizzle,  // Rows of 16 << this many bytes, or 0 for none.
    kFillsWithNan,
    kRoundsToTf32,
    kPromotion,
    kBoxBytes,
    kSwizzlePeriod,
    kIsIm2col,
    kPixels,
    // One for each axis.
    kStride,  // In bytes, from one index of the next axis to another.
    kExtent,
    kStep,
    kBox,
  };

  std::uint64_t get(Field field, unsigned axis = 0) const {
    const Place& place = place_of(field);
    const std::uint64_t bits = read(place.first + axis * place.bits, place.bits);
    if (field == Field::kStride) return (bits | read(kHighStrides + 4 * axis, 4) << 32) * kStrideUnit;
    return bits + place.least;
  }

  void set(Field field, std::uint64_t value, unsigned axis = 0) {
    const Place& place = place_of(field);
    if (field == Field::kStride) {
      value /= kStrideUnit;
      write(kHighStrides + 4 * axis, 4, value >> 32);
    }
    if (field == Field::kType && value >= kTf32) {
      // As on a GPU, no later type clears it.
      write(place_of(Field::kRoundsToTf32).first, 1, 1);
      value -= kTf32 - kF32;
    }
    write(place.first + axis * place.bits, place.bits, value - place.least);
  }

  // In im2col mode, the axes between the channels and the images have margins, which move the ends of the walk.
  enum class End : unsigned { kLower, kUpper };

  unsigned margin_bits() const { return kMarginsBits / (get(Field::kLastAxis) - 1); }

  std::int64_t margin(End end, unsigned axis) const {
    const std::int64_t sign = std::int64_t{1} << (margin_bits() - 1);
    return (read(margin_place(end, axis), margin_bits()) ^ sign) - sign;
  }

  void set_margin(End end, unsigned axis, std::int64_t value) { write(margin_place(end, axis), margin_bits(), value); }

 private:
  // In bits. None crosses from one word to the next.
  struct Place {
    unsigned first, bits, least = 0;
  };

  static constexpr unsigned kHighStrides = 224, kMargins = 448, kMarginsBits = 16;

  unsigned margin_place(End end, unsigned axis) const {
    return kMargins + static_cast<unsigned>(end) * kMarginsBits + (axis - 1) * margin_bits();
  }

  static const Place& place_of(Field field) {
    static constexpr Place kPlaces[] = {
        {0, 64},   {68, 3},   {71, 4}, {75, 2},      {77, 2},  {79, 1},      {80, 1},     {81, 2},
        {512, 32}, {576, 32}, {64, 1}, {480, 10, 1}, {96, 32}, {256, 32, 1}, {416, 3, 1}, {440, 8, 1},
    };
    return kPlaces[static_cast<unsigned>(field)];
  }

  static std::uint64_t mask_of(unsigned bits) { return ~std::uint64_t{0} >> (64 - bits); }

  std::uint64_t read(unsigned first, unsigned bits) const { return words_[first / 64] >> first % 64 & mask_of(bits); }

  void write(unsigned first, unsigned bits, std::uint64_t value) {
    words_[first / 64] ^= (read(first, bits) ^ (value & mask_of(bits))) << first % 64;
  }

  std::uint64_t words_[16] = {};
};

}  // namespace twinwarp
