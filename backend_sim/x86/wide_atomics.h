// What std::atomic would take from libatomic, or ThreadSanitizer would refuse.
#pragma once

#include <immintrin.h>

namespace twinwarp::sim::cpu {

[[gnu::target("cx16")]] inline bool compare_exchange(unsigned __int128& cell, unsigned __int128& expected,
                                                     unsigned __int128 desired) {
  const unsigned __int128 before = expected;
  expected = __sync_val_compare_and_swap(&cell, before, desired);
  return expected == before;
}

inline void full_fence() { _mm_mfence(); }

}  // namespace twinwarp::sim::cpu
