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
    kStride,  // The byte stride of the next axis.
    kExtent,
    kStep,
    kBox,
  };

  std::uint64_t get(Field field, unsigned axis = 0) const {
    const BitField& bit_field = bit_field_of(field);
    const std::uint64_t bits = read(bit_field.first + axis * bit_field.bits, bit_field.bits);
    if (field == Field::kStride) return (bits | read(kHighStrides + 4 * axis, 4) << 32) * kStrideUnit;
    return bits + bit_field.bias;
  }

  void set(Field field, std::uint64_t value, unsigned axis = 0) {
    const BitField& bit_field = bit_field_of(field);
    if (field == Field::kStride) {
      value /= kStrideUnit;
      write(kHighStrides + 4 * axis, 4, value >> 32);
    }
    if (field == Field::kType && value >= kTf32) {
      // As on a GPU, setting another type does not clear this bit.
      write(bit_field_of(Field::kRoundsToTf32).first, 1, 1);
      value -= kTf32 - kF32;
    }
    write(bit_field.first + axis * bit_field.bits, bit_field.bits, value - bit_field.bias);
  }

  // In im2col mode, each spatial axis has margins, which move the corners of the bounding box.
  enum class End : unsigned { kLower, kUpper };

  unsigned margin_bits() const { return kMarginsBits / (get(Field::kLastAxis) - 1); }

  std::int64_t margin(End end, unsigned axis) const {
    const std::int64_t sign = std::int64_t{1} << (margin_bits() - 1);
    return (read(margin_offset(end, axis), margin_bits()) ^ sign) - sign;
  }

  void set_margin(End end, unsigned axis, std::int64_t value) { write(margin_offset(end, axis), margin_bits(), value); }

 private:
  // A field's position in bits. No field crosses a word boundary.
  struct BitField {
    unsigned first, bits, bias = 0;
  };

  static constexpr unsigned kHighStrides = 224, kMargins = 448, kMarginsBits = 16;

  unsigned margin_offset(End end, unsigned axis) const {
    return kMargins + static_cast<unsigned>(end) * kMarginsBits + (axis - 1) * margin_bits();
  }

  static const BitField& bit_field_of(Field field) {
    static constexpr BitField kBitFields[] = {
        {0, 64},   {68, 3},   {71, 4}, {75, 2},      {77, 2},  {79, 1},      {80, 1},     {81, 2},
        {512, 32}, {576, 32}, {64, 1}, {480, 10, 1}, {96, 32}, {256, 32, 1}, {416, 3, 1}, {440, 8, 1},
    };
    return kBitFields[static_cast<unsigned>(field)];
  }

  static std::uint64_t mask_of(unsigned bits) { return ~std::uint64_t{0} >> (64 - bits); }

  std::uint64_t read(unsigned first, unsigned bits) const { return words_[first / 64] >> first % 64 & mask_of(bits); }

  void write(unsigned first, unsigned bits, std::uint64_t value) {
    words_[first / 64] ^= (read(first, bits) ^ (value & mask_of(bits))) << first % 64;
  }

  std::uint64_t words_[16] = {};
};

}  // namespace twinwarp
