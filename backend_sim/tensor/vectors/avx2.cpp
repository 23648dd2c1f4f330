#include <immintrin.h>

#include "backend_sim/tensor/vectors/algorithm.h"

namespace twinwarp::sim::tensor::vectors {
namespace {

struct Unit256 {
  using Ints [[gnu::vector_size(32)]] = std::int32_t;
  using Words [[gnu::vector_size(32), gnu::may_alias]] = std::uint32_t;
  using Shorts [[gnu::vector_size(32)]] = std::int16_t;
  using Floats [[gnu::vector_size(32)]] = float;

  static __m256i raw(auto vector) { return reinterpret_cast<__m256i>(vector); }
  static Words words_of(auto vector) { return reinterpret_cast<Words>(vector); }

  template <unsigned kLane>
  static Words spread_in_quads(Words words) {
    return words_of(_mm256_shuffle_epi32(raw(words), kLane * 0x55));
  }
  static Words repeat_quad(const std::uint32_t* quad) {
    return words_of(_mm256_broadcastsi128_si256(_mm_load_si128(reinterpret_cast<const __m128i*>(quad))));
  }

  // Word 8 * t + 4 * p + i of the result is word t of row 2 * i + p.
  static void gather_columns(const Tile& tile, Words (&words)[4]) {
    const auto rows = [&](unsigned i) { return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(tile) + i); };
    const __m256i low[] = {_mm256_unpacklo_epi32(rows(0), rows(1)), _mm256_unpacklo_epi32(rows(2), rows(3))};
    const __m256i high[] = {_mm256_unpackhi_epi32(rows(0), rows(1)), _mm256_unpackhi_epi32(rows(2), rows(3))};
    words[0] = words_of(_mm256_unpacklo_epi64(low[0], low[1]));
    words[1] = words_of(_mm256_unpackhi_epi64(low[0], low[1]));
    words[2] = words_of(_mm256_unpacklo_epi64(high[0], high[1]));
    words[3] = words_of(_mm256_unpackhi_epi64(high[0], high[1]));
  }

  static void widen_halves(Words pairs, Words& low, Words& high) {
    const __m256i apart = _mm256_permute4x64_epi64(_mm256_packus_epi32(raw(pairs & 0xffff), raw(pairs >> 16)), 0xd8);
    low = words_of(_mm256_cvtph_ps(_mm256_castsi256_si128(apart)));
    high = words_of(_mm256_cvtph_ps(_mm256_extracti128_si256(apart, 1)));
  }
  static Words pack_halves(Floats low, Floats high) {
    const auto halves = [](Floats x) { return words_of(_mm256_cvtepu16_epi32(_mm256_cvtps_ph(x, 0))); };
    return halves(low) | halves(high) << 16;
  }

  static Ints truncate(Floats x) { return reinterpret_cast<Ints>(_mm256_cvttps_epi32(x)); }
  static Ints magnitude(Ints x) { return reinterpret_cast<Ints>(_mm256_abs_epi32(raw(x))); }
  static Words multiply_pairs(Words a, Words b) { return words_of(_mm256_madd_epi16(raw(a), raw(b))); }
  static bool has_sign_bit(Ints x) { return _mm256_movemask_ps(reinterpret_cast<__m256>(x)) != 0; }
};

}  // namespace

bool multiply_with_256_bits(const Product& product, const Fragments& fragments) {
  return Algorithm<Unit256>::multiply(product, fragments);
}

}  // namespace twinwarp::sim::tensor::vectors
