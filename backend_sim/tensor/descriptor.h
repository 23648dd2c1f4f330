#pragma once

#include <bit>

#include "backend_sim/tensor/fragment.h"

namespace twinwarp::sim::tensor {

constexpr unsigned kTileRows = 8, kTileRowBytes = 16;

// A wgmma matrix in shared memory, made of rows of `width` bytes in groups of eight.
struct MatrixDescriptor {
  explicit MatrixDescriptor(std::uint64_t bits)
      : start(field(bits)),
        leading(field(bits >> 16)),
        stride(field(bits >> 32)),
        phase(bits >> 49 & 7),
        width(bits >> 62 == 0 ? 16 : 256 >> (bits >> 62)) {}

  static unsigned field(std::uint64_t bits) { return (bits & 0x3fff) << 4; }

  // The address of a byte in a line. Lines run along k, or across k if the matrix is transposed.
  unsigned plain_address(unsigned line, unsigned byte, bool transposed) const {
    const bool swapped = transposed && width == 16;
    return start + line % 8 * width + line / 8 * (swapped ? leading : stride) +
           (byte >> std::countr_zero(width)) * (swapped ? stride : leading) + (byte & (width - 1));
  }
  unsigned swizzled(unsigned plain) const { return plain ^ ((plain / 128 - phase) * 16 & (width - 16)); }

  // Calls `visit` for each 16 bytes of the fragment's rows from `first_row` on, tile by tile: with their address, the
  // tile's index and first row, and their place among its eight.
  void for_each_chunk(const Fragment& matrix, unsigned first_row, bool transposed, const auto& visit) const {
    const unsigned row_bytes = matrix.columns * type_of(matrix.element).bits / 8;
    unsigned tile = 0;
    for (unsigned band = first_row; band < first_row + matrix.rows; band += matrix.band) {
      for (unsigned byte = 0; byte < row_bytes; byte += kTileRowBytes) {
        for (unsigned row = band; row < band + matrix.band; row += kTileRows, ++tile) {
          const unsigned plain = transposed ? plain_address(byte / 2, row * 2, true) : plain_address(row, byte, false);
#pragma GCC unroll 8
          for (unsigned i = 0; i < kTileRows; ++i) visit(swizzled(plain + i * width), tile, row - first_row, i);
        }
      }
    }
  }

  unsigned start, leading, stride, phase, width;
};

}  // namespace twinwarp::sim::tensor
