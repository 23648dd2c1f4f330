// The host's conversions between f16 and f32. Each half lies in the low bits of a word of its own.
#pragma once

#include <immintrin.h>

#include <cstdint>

namespace twinwarp::sim::cpu {

// Every CPU with AVX2 has F16C, for which older compilers have no test.
inline bool has_half_conversions() { return __builtin_cpu_supports("avx2") != 0; }

template <unsigned kCount>
[[gnu::target("avx2,f16c")]] void widen_halves(const std::uint32_t* halves, float* singles) {
  for (unsigned i = 0; i < kCount; i += 8) {
    const auto* words = reinterpret_cast<const __m128i*>(halves + i);
    _mm256_storeu_ps(singles + i,
                     _mm256_cvtph_ps(_mm_packus_epi32(_mm_loadu_si128(words), _mm_loadu_si128(words + 1))));
  }
}

template <unsigned kCount>
[[gnu::target("avx2,f16c")]] void round_to_halves(const float* singles, std::uint32_t* halves) {
  for (unsigned i = 0; i < kCount; i += 8) {
    const __m128i packed = _mm256_cvtps_ph(_mm256_loadu_ps(singles + i), _MM_FROUND_TO_NEAREST_INT);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(halves + i), _mm256_cvtepu16_epi32(packed));
  }
}

}  // namespace twinwarp::sim::cpu
