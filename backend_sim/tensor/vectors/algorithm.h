// The products, for any width of vector.
//
// A lane's sums lie in the row `lane / 4`, and in the columns `lane % 4 * 2` and the next. So a vector of sums needs an
// element of A from each quad of lanes, which is a shuffle, and the same four elements of B in every quad, which is a
// load. The sums themselves never move.
#pragma once

#include "backend_sim/tensor/vectors/products.h"

namespace twinwarp::sim::tensor::vectors {

// `Unit` has the vector types, and the operations for which they have no operator.
template <class Unit>
class Algorithm {
 public:
  static bool multiply(const Product& product, const Fragments& fragments) {
    switch (product.a) {
      case Factor::kS8:
      case Factor::kU8:
        product.depth_tiles == 1 ? multiply_bytes<1>(product, fragments) : multiply_bytes<2>(product, fragments);
        return true;
      case Factor::kTf32:
        return multiply_in_steps<1, false>(product, fragments);
      case Factor::kF16:
      case Factor::kBf16:
        return product.has_half_sums ? multiply_in_steps<2, true>(product, fragments)
                                     : multiply_in_steps<2, false>(product, fragments);
      default:
        return product.has_half_sums ? multiply_in_steps<4, true>(product, fragments)
                                     : multiply_in_steps<4, false>(product, fragments);
    }
  }

 private:
  using Ints = typename Unit::Ints;
  using Words = typename Unit::Words;
  using Shorts = typename Unit::Shorts;
  using Floats = typename Unit::Floats;

  static constexpr unsigned kParts = sizeof(Tile) / sizeof(Ints);  // Of a tile.
  static constexpr unsigned kMaxDepthTiles = 2, kMaxTilesOfA = 4 * kMaxDepthTiles;

  // Any sum with kOfZero is below kOfAnyNumber, and any sum with kOfSpecial is above kMaxExponent.
  static constexpr short kOfZero = -1000, kOfAnyNumber = -500, kOfSpecial = 3000;
  // If the largest term's exponent is in this range, every scale factor and every sum is a normal float. A product may
  // underflow, but is then truncated to zero anyway.
  static constexpr int kMinExponent = -100, kMaxExponent = 100;
  static constexpr int kBias = 127, kFractionBits = 23, kMinHalfExponent = -14;

  template <class To, class From>
  static To as(From from) {
    return reinterpret_cast<To>(from);
  }
  template <class Vector>
  static Vector larger(Vector a, Vector b) {
    return a > b ? a : b;
  }
  static Words load(const Tile& tile, unsigned part) {
    Words words;
    __builtin_memcpy(&words, tile + part * (sizeof words / sizeof *tile), sizeof words);
    return words;
  }
  static void store(Tile& tile, unsigned part, Words words) {
    __builtin_memcpy(tile + part * (sizeof words / sizeof *tile), &words, sizeof words);
  }
  static Floats power_of_two(Ints exponent) { return as<Floats>(as<Words>(exponent + kBias) << kFractionBits); }

  // Without these two, the compiler makes all terms before it sums any, or loads all of B before a loop, and must spill
  // them.
  template <class Vector>
  static Vector in_order(Vector sum) {
    __asm__("" : "+v"(sum));
    return sum;
  }
  template <class T>
  static const T* unhoisted(const T* pointer) {
    __asm__ volatile("" : "+r"(pointer));
    return pointer;
  }

  // Calls `body` with A's word from each lane of a quad, and with B's for the even and the odd columns.
  template <unsigned kLane = 0, class Body>
  [[gnu::always_inline]] static void for_each_in_quad(Words a, const Words (&b)[kParts], const Body& body) {
    const auto* quads = reinterpret_cast<const std::uint32_t*>(b) + 8 * kLane;
    body(Unit::template spread_in_quads<kLane>(a), Unit::repeat_quad(quads), Unit::repeat_quad(quads + 4));
    if constexpr (kLane < 3) for_each_in_quad<kLane + 1>(a, b, body);
  }

  // A tile whose words have kRun elements each. Two exponents share a word.
  template <unsigned kRun>
  struct Decoded {
    Words values[kRun][kParts];
    Words exponents[(kRun + 1) / 2][kParts];
  };

  // As encoded, so that a subnormal has the least exponent of a normal number.
  template <int kFraction, short kOwnBias, short kMaxFinite>
  static Words exponents_of(Words magnitudes) {
    const auto size = as<Shorts>(magnitudes);
    const Shorts exponent = larger(size >> kFraction, Shorts{} + 1) - kOwnBias;
    // Adding keeps either case within its range, and is cheaper than a blend.
    return as<Words>(exponent + ((size > kMaxFinite) & kOfSpecial) + ((size == 0) & kOfZero));
  }

  template <unsigned kRun>
  static void decode(Factor factor, Words words, unsigned part, Decoded<kRun>& tile) {
    if constexpr (kRun == 1) {
      tile.values[0][part] = words & 0xffffe000;
      // The low half is made a zero. The high one gets a bit for the rest of the fraction.
      const Words rest = as<Words>((words & 0xe000) != 0) & 0x10000;
      tile.exponents[0][part] = exponents_of<7, kBias, 0x7f7f>((words & 0x7fff0000) | rest);
    } else if constexpr (kRun == 2) {
      if (factor == Factor::kF16) {
        Unit::widen_halves(words, tile.values[0][part], tile.values[1][part]);
        tile.exponents[0][part] = exponents_of<10, 15, 0x7bff>(words & 0x7fff7fff);
      } else {
        tile.values[0][part] = words << 16;
        tile.values[1][part] = words & 0xffff0000;
        tile.exponents[0][part] = exponents_of<7, kBias, 0x7f7f>(words & 0x7fff7fff);
      }
    } else {
      for (unsigned odd = 0; odd < 2; ++odd) {
        const Words bytes = words >> 8 * odd, sizes = bytes & 0x007f007f, signs = (bytes & 0x00800080) << 8;
        const bool is_e4m3 = factor == Factor::kE4m3;
        Words &low = tile.values[odd][part], &high = tile.values[odd + 2][part];
        Unit::widen_halves(signs | sizes << (is_e4m3 ? 7 : 8), low, high);
        tile.exponents[odd][part] = is_e4m3 ? exponents_of<3, 7, 0x7e>(sizes) : exponents_of<2, 15, 0x7b>(sizes);
        if (!is_e4m3) continue;
        // A half's bias is larger by 8.
        low = as<Words>(as<Floats>(low) * 256.0F);
        high = as<Words>(as<Floats>(high) * 256.0F);
      }
    }
  }

  struct Adder {
    Ints least_exponent;  // That the largest term counts as having.
    Ints tiny_below;      // A largest term is rare if it is not zero, and below this.
    Ints kept_bits;
    Words result_mask;
  };

  template <bool kIsHalf>
  static Ints exponent_of_sum(Floats sum) {
    const Words doubled = as<Words>(sum) << 1;
    Ints exponent = as<Ints>(doubled >> 24) - kBias;
    if constexpr (kIsHalf) exponent = larger(exponent, Ints{} + kMinHalfExponent);
    return exponent + ((doubled == 0) & kOfZero);
  }

  template <bool kToHalf>
  static Floats round_sum(const Adder& adder, Words total, Ints top, Ints& is_rare) {
    // Adding C may have overflowed.
    constexpr std::uint32_t kMaxTotal = (1U << 31) - (1U << 26) - 1;
    const auto size = as<Words>(Unit::magnitude(as<Ints>(total)));
    is_rare |= as<Ints>(kMaxTotal - size);
    // With the first bit that does not fit cleared, rounding to nearest is truncation.
    const Floats cut = __builtin_convertvector(as<Ints>(size & ~(size >> 24)), Floats);
    const Floats unit = power_of_two(top - adder.kept_bits);
    const Words sign = total & 0x80000000;
    if constexpr (!kToHalf) return as<Floats>((as<Words>(cut) & adder.result_mask) | sign) * unit;
    // Rounded to odd, the float rounds again as the exact sum would.
    const Words inexact = as<Words>(as<Words>(Unit::truncate(cut)) != size) & 1;
    const Floats exact = as<Floats>(as<Words>(cut) | inexact) * unit;
    const Floats binade = larger(as<Floats>(as<Words>(exact) & 0x7f800000), Floats{} + 0x1p-14F);
    const Floats shifter = binade * 0x1p13F, rounded = exact + shifter - shifter;
    is_rare |= rounded >= 0x1p16F;
    return as<Floats>(as<Words>(rounded) | sign) + 0.0F;  // A zero is positive.
  }

  // The greatest exponent among the products, for a part of a tile's even and odd columns. A's tiles are two apart.
  template <unsigned kRun, unsigned kTiles>
  static void find_top(const Decoded<kRun>* a, const Decoded<kRun>* b, unsigned part, Ints (&top)[2]) {
    Shorts pairs[2] = {Shorts{} + kOfZero, Shorts{} + kOfZero};
#pragma GCC unroll 4
    for (unsigned i = 0; i < kTiles * ((kRun + 1) / 2); ++i) {
      const unsigned tile = i % kTiles, pair = i / kTiles;
      for_each_in_quad(a[2 * tile].exponents[pair][part], b[tile].exponents[pair],
                       [&](Words own, Words even, Words odd) {
                         pairs[0] = in_order(larger(pairs[0], as<Shorts>(own) + as<Shorts>(even)));
                         pairs[1] = in_order(larger(pairs[1], as<Shorts>(own) + as<Shorts>(odd)));
                       });
    }
#pragma GCC unroll 2
    for (unsigned i = 0; i < 2; ++i)
      top[i] = as<Ints>(kRun == 1 ? pairs[i] : larger(pairs[i], as<Shorts>(as<Words>(pairs[i]) << 16))) >> 16;
  }

  template <unsigned kRun, unsigned kTiles>
  static void add_products(const Decoded<kRun>* a, const Decoded<kRun>* b, unsigned part, const Floats (&scales)[2],
                           Words (&totals)[2]) {
    Words sums[] = {totals[0], totals[1]};
#pragma GCC unroll 8
    for (unsigned i = 0; i < kTiles * kRun; ++i) {
      const unsigned tile = i % kTiles, element = i / kTiles;
      for_each_in_quad(
          a[2 * tile].values[element][part], b[tile].values[element], [&](Words own, Words even, Words odd) {
            sums[0] = in_order(sums[0] + as<Words>(Unit::truncate(as<Floats>(own) * as<Floats>(even) * scales[0])));
            sums[1] = in_order(sums[1] + as<Words>(Unit::truncate(as<Floats>(own) * as<Floats>(odd) * scales[1])));
          });
    }
    totals[0] = sums[0];
    totals[1] = sums[1];
  }

  // One step for a column of 16 rows. Each stage covers all the sums, so that the host can overlap their long chains.
  static constexpr unsigned kBandParts = 2 * kParts;
  template <unsigned kRun, unsigned kTiles, bool kToHalf>
  static void add_step(const Adder& adder, const Decoded<kRun>* a, const Decoded<kRun>* b,
                       Floats (&sums)[kBandParts][2], Ints& is_rare) {
    Ints tops[kBandParts][2];
    Floats scales[kBandParts][2];
    Words totals[kBandParts][2];
    for (unsigned i = 0; i < kBandParts; ++i) find_top<kRun, kTiles>(a + i / kParts, unhoisted(b), i % kParts, tops[i]);
    for_each_sum([&](unsigned i, unsigned odd) {
      const Ints top = larger(tops[i][odd], exponent_of_sum<kToHalf>(sums[i][odd]));
      is_rare |= (kMaxExponent - top) | ((top - adder.tiny_below) & (kOfAnyNumber - top));
      tops[i][odd] = larger(top, adder.least_exponent);
      scales[i][odd] = power_of_two(adder.kept_bits - tops[i][odd]);
      totals[i][odd] = as<Words>(Unit::truncate(sums[i][odd] * scales[i][odd]));
    });
    for (unsigned i = 0; i < kBandParts; ++i)
      add_products<kRun, kTiles>(a + i / kParts, unhoisted(b), i % kParts, scales[i], totals[i]);
    for_each_sum([&](unsigned i, unsigned odd) {
      sums[i][odd] = round_sum<kToHalf>(adder, totals[i][odd], tops[i][odd], is_rare);
    });
  }

  template <class Body>
  static void for_each_sum(const Body& body) {
    for (unsigned i = 0; i < kBandParts; ++i) {
      body(i, 0);
      body(i, 1);
    }
  }

  template <bool kAreHalves>
  static void read_sums(const Tile* tiles, Floats (&sums)[kBandParts][2]) {
#pragma GCC unroll 8
    for (unsigned i = 0; i < kBandParts; ++i) {
      Words even, odd;
      if constexpr (kAreHalves) {
        Unit::widen_halves(load(tiles[i / kParts], i % kParts), even, odd);
      } else {
        even = load(tiles[i / kParts * 2], i % kParts);
        odd = load(tiles[i / kParts * 2 + 1], i % kParts);
      }
      sums[i][0] = as<Floats>(even);
      sums[i][1] = as<Floats>(odd);
    }
  }

  template <bool kAreHalves>
  static void write_sums(const Floats (&sums)[kBandParts][2], Tile* tiles) {
#pragma GCC unroll 8
    for (unsigned i = 0; i < kBandParts; ++i) {
      if constexpr (kAreHalves) {
        store(tiles[i / kParts], i % kParts, Unit::pack_halves(sums[i][0], sums[i][1]));
      } else {
        store(tiles[i / kParts * 2], i % kParts, as<Words>(sums[i][0]));
        store(tiles[i / kParts * 2 + 1], i % kParts, as<Words>(sums[i][1]));
      }
    }
  }

  template <unsigned kRun, unsigned kStepTiles, bool kToHalf>
  [[gnu::flatten]] static bool multiply_floats(const Product product, const Fragments fragments) {
    const bool is_bounded = product.min_exponent >= kMinExponent;
    const Adder adder = {Ints{} + (is_bounded ? product.min_exponent : kMinExponent),
                         Ints{} + (is_bounded ? kOfAnyNumber : kMinExponent), Ints{} + product.kept_bits,
                         Words{} + (~0U << (kFractionBits - product.result_bits))};
    constexpr std::uint32_t kSigns = kRun == 1 ? 0x80000000 : kRun == 2 ? 0x80008000 : 0x80808080;
    Decoded<kRun> a[kMaxTilesOfA], b[kMaxDepthTiles];
    for (unsigned tile = 0; tile < 2 * product.bands * product.depth_tiles; ++tile) {
#pragma GCC unroll 4
      for (unsigned part = 0; part < kParts; ++part)
        decode(product.a, load(fragments.a[tile], part) ^ (product.negates ? kSigns : 0), part, a[tile]);
    }
    Ints is_rare = {};  // In the sign bits.
    for (unsigned column = 0; column < product.column_tiles; ++column) {
      for (unsigned tile = 0; tile < product.depth_tiles; ++tile) {
        Words words[kParts];
        Unit::gather_columns(fragments.b[column * product.depth_tiles + tile], words);
#pragma GCC unroll 4
        for (unsigned part = 0; part < kParts; ++part) decode(product.b, words[part], part, b[tile]);
      }
      for (unsigned band = 0; band < product.bands; ++band) {
        const unsigned first = (band * product.column_tiles + column) * (kToHalf ? 2 : 4);
        Floats sums[kBandParts][2];
        read_sums<kToHalf>(fragments.c + first, sums);
        for (unsigned tile = 0; tile < product.depth_tiles; tile += kStepTiles)
          add_step<kRun, kStepTiles, kToHalf>(adder, a + 2 * (band * product.depth_tiles + tile), b + tile, sums,
                                              is_rare);
        write_sums<kToHalf>(sums, fragments.d + first);
      }
    }
    return !Unit::has_sign_bit(is_rare);
  }

  template <unsigned kRun, bool kToHalf>
  static bool multiply_in_steps(const Product& product, const Fragments& fragments) {
    return product.step_tiles == 1 ? multiply_floats<kRun, 1, kToHalf>(product, fragments)
                                   : multiply_floats<kRun, 2, kToHalf>(product, fragments);
  }

  // A tile's even and odd bytes, each extended to 16 bits.
  struct Widened {
    void set(Factor factor, Words words, unsigned part) {
      const bool is_signed = factor == Factor::kS8;
      pairs[0][part] = is_signed ? as<Words>(as<Shorts>(words << 8) >> 8) : words & 0x00ff00ff;
      pairs[1][part] = is_signed ? as<Words>(as<Shorts>(words) >> 8) : words >> 8 & 0x00ff00ff;
    }

    Words pairs[2][kParts];
  };

  template <unsigned kDepthTiles>
  static void add_byte_products(const Widened* a, const Widened* b, unsigned part, Words (&sums)[2]) {
#pragma GCC unroll 4
    for (unsigned i = 0; i < 2 * kDepthTiles; ++i) {
      for_each_in_quad(a[i / 2 * 2].pairs[i % 2][part], b[i / 2].pairs[i % 2], [&](Words own, Words even, Words odd) {
        sums[0] = in_order(sums[0] + Unit::multiply_pairs(own, even));
        sums[1] = in_order(sums[1] + Unit::multiply_pairs(own, odd));
      });
    }
  }

  template <unsigned kDepthTiles>
  [[gnu::flatten]] static void multiply_bytes(const Product product, const Fragments fragments) {
    Widened a[kMaxTilesOfA], b[kDepthTiles];
    for (unsigned tile = 0; tile < 2 * product.bands * kDepthTiles; ++tile) {
#pragma GCC unroll 4
      for (unsigned part = 0; part < kParts; ++part) a[tile].set(product.a, load(fragments.a[tile], part), part);
    }
    for (unsigned column = 0; column < product.column_tiles; ++column) {
      for (unsigned tile = 0; tile < kDepthTiles; ++tile) {
        Words words[kParts];
        Unit::gather_columns(fragments.b[column * kDepthTiles + tile], words);
#pragma GCC unroll 4
        for (unsigned part = 0; part < kParts; ++part) b[tile].set(product.b, words[part], part);
      }
      for (unsigned row = 0; row < 2 * product.bands; ++row) {
        const unsigned first = ((row / 2 * product.column_tiles + column) * 2 + row % 2) * 2;
        for (unsigned part = 0; part < kParts; ++part) {
          Words sums[2] = {};
          add_byte_products<kDepthTiles>(a + row / 2 * 2 * kDepthTiles + row % 2, unhoisted(b), part, sums);
#pragma GCC unroll 2
          for (unsigned odd = 0; odd < 2; ++odd) {
            const Words c = load(fragments.c[first + odd], part);
            Words total = c + sums[odd];
            if (product.saturates)
              total = as<Ints>((total ^ c) & (total ^ sums[odd])) < 0 ? (c >> 31) + 0x7fffffff : total;
            store(fragments.d[first + odd], part, total);
          }
        }
      }
    }
  }
};

}  // namespace twinwarp::sim::tensor::vectors
