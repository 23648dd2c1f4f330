#include <immintrin.h>

#include "backend_sim/tensor/vectors/algorithm.h"

namespace twinwarp::sim::tensor::vectors {
namespace {

struct Unit512 {
  using Ints [[gnu::vector_size(64)]] = std::int32_t;
  using Words [[gnu::vector_size(64), gnu::may_alias]] = std::uint32_t;
  using Shorts [[gnu::vector_size(64)]] = std::int16_t;
  using Floats [[gnu::vector_size(64)]] = float;

  static __m512i raw(auto vector) { return reinterpret_cast<__m512i>(vector); }
  static Words words_of(auto vector) { return reinterpret_cast<Words>(vector); }

  template <unsigned kLane>
  static Words spread_in_quads(Words words) {
    return words_of(_mm512_shuffle_epi32(raw(words), static_cast<_MM_PERM_ENUM>(kLane * 0x55)));
  }
  static Words repeat_quad(const std::uint32_t* quad) {
    return words_of(_mm512_broadcast_i32x4(_mm_load_si128(reinterpret_cast<const __m128i*>(quad))));
  }

  // Word 8 * t + 4 * p + i of the result is word t of row 2 * i + p.
  static void gather_columns(const Tile& tile, Words (&words)[2]) {
    constexpr Words kFirst = {0, 8, 16, 24, 4, 12, 20, 28, 1, 9, 17, 25, 5, 13, 21, 29};
    const __m512i upper = _mm512_loadu_si512(tile), lower = _mm512_loadu_si512(tile + 16);
    words[0] = words_of(_mm512_permutex2var_epi32(upper, raw(kFirst), lower));
    words[1] = words_of(_mm512_permutex2var_epi32(upper, raw(kFirst + 2), lower));
  }

  static void widen_halves(Words pairs, Words& low, Words& high) {
    low = words_of(_mm512_cvtph_ps(_mm512_cvtepi32_epi16(raw(pairs))));
    high = words_of(_mm512_cvtph_ps(_mm512_cvtepi32_epi16(raw(pairs >> 16))));
  }
  static Words pack_halves(Floats low, Floats high) {
    const auto halves = [](Floats x) { return words_of(_mm512_cvtepu16_epi32(_mm512_cvtps_ph(x, 0))); };
    return halves(low) | halves(high) << 16;
  }

  static Ints truncate(Floats x) { return reinterpret_cast<Ints>(_mm512_cvttps_epi32(x)); }
  static Ints magnitude(Ints x) { return reinterpret_cast<Ints>(_mm512_abs_epi32(raw(x))); }
  static Words multiply_pairs(Words a, Words b) { return words_of(_mm512_madd_epi16(raw(a), raw(b))); }
  static bool has_sign_bit(Ints x) { return _mm512_movepi32_mask(raw(x)) != 0; }
};

}  // namespace

bool multiply_with_512_bits(const Product& product, const Fragments& fragments) {
  return Algorithm<Unit512>::multiply(product, fragments);
}

}  // namespace twinwarp::sim::tensor::vectors
