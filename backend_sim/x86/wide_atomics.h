// What std::atomic would take from libatomic, or ThreadSanitizer would refuse.
#pragma once

#include <immintrin.h>

#include <cstdint>

namespace twinwarp::sim::cpu {

// Clang's builtin calls libatomic once it is inlined into code for another vector unit.
inline bool compare_exchange(unsigned __int128& cell, unsigned __int128& expected, unsigned __int128 desired) {
  auto low = static_cast<std::uint64_t>(expected), high = static_cast<std::uint64_t>(expected >> 64);
  bool is_equal = false;
  asm volatile("lock cmpxchg16b %1"
               : "=@ccz"(is_equal), "+m"(cell), "+a"(low), "+d"(high)
               : "b"(static_cast<std::uint64_t>(desired)), "c"(static_cast<std::uint64_t>(desired >> 64))
               : "memory");
  expected = static_cast<unsigned __int128>(high) << 64 | low;
  return is_equal;
}

inline void full_fence() { _mm_mfence(); }

}  // namespace twinwarp::sim::cpu
