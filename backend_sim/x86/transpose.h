#pragma once

#include <emmintrin.h>

namespace twinwarp::sim::cpu {

// Transposes 8 by 8 elements of 16 bits, in place.
inline void transpose_halves(void* tile) {
  auto* rows = static_cast<__m128i*>(tile);
  __m128i before[8], after[8];
  for (unsigned i = 0; i < 8; ++i) before[i] = _mm_loadu_si128(rows + i);
  // Three perfect shuffles rotate each element's six index bits by three.
#pragma GCC unroll 3
  for (unsigned round = 0; round < 3; ++round) {
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; ++i) {
      after[2 * i] = _mm_unpacklo_epi16(before[i], before[i + 4]);
      after[2 * i + 1] = _mm_unpackhi_epi16(before[i], before[i + 4]);
    }
#pragma GCC unroll 8
    for (unsigned i = 0; i < 8; ++i) before[i] = after[i];
  }
  for (unsigned i = 0; i < 8; ++i) _mm_storeu_si128(rows + i, before[i]);
}

}  // namespace twinwarp::sim::cpu
