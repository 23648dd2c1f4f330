// Forwards a call without knowing its signature. Every argument of a forwarded function is an integer, a pointer or a
// struct of those, so it lies in the call's first machine words: in registers, then on the stack. Words that the caller
// did not pass are copied and never used.
#pragma once

#define TWINWARP_WORD_PARAMETERS                                                                                  \
  long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m, long n, \
      long o, long p
#define TWINWARP_WORDS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p

// For a function that NVIDIA's headers do not declare, or declare with another signature.
#define TWINWARP_EXPORT extern "C" __attribute__((visibility("default")))

namespace twinwarp::shim {

using WordFunction = long(TWINWARP_WORD_PARAMETERS);

}  // namespace twinwarp::shim
