// Matrix products with AVX2 and AVX-512. Each of the folder's sources is compiled for one of them. So they include
// nothing that has inline functions, of which the linker might keep a copy that other CPUs cannot run.
#pragma once

#include <cstdint>

namespace twinwarp::sim::tensor::vectors {

// One word of each lane. It is a tile of 8 rows, each in four lanes.
using Tile = std::uint32_t[32];

enum class Factor : std::uint8_t { kF16, kBf16, kTf32, kE4m3, kE5m2, kS8, kU8 };

struct Product {
  Factor a, b;
  unsigned bands;  // Of 16 rows; at most 2.
  unsigned column_tiles;
  unsigned depth_tiles;  // At most 2.
  bool negates, saturates;

  // For floats, as in numerics::Adder. A sum is rounded after each step.
  unsigned step_tiles;
  bool has_half_sums;  // They round to nearest, and others toward zero.
  int kept_bits, min_exponent;
  unsigned result_bits;
};

struct Fragments {
  const Tile *a, *b, *c;
  Tile* d;
};

bool multiply_with_256_bits(const Product& product, const Fragments& fragments);
bool multiply_with_512_bits(const Product& product, const Fragments& fragments);

}  // namespace twinwarp::sim::tensor::vectors
