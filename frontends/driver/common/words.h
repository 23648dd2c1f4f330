// Passes a call on without knowing its signature. Every argument of the functions that we forward is an integer, a
// pointer or a struct of those, so it lies in the first words of a call, in registers and then on the stack. Words
// that the caller did not pass are copied and never used.
#pragma once

#define TWINWARP_WORD_PARAMETERS                                                                                  \
  long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m, long n, \
      long o, long p
#define TWINWARP_WORDS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p

// For a function that is declared in no header, or there with another signature.
#define TWINWARP_EXPORT extern "C" __attribute__((visibility("default")))

namespace twinwarp::cuda {

using WordFunction = long(TWINWARP_WORD_PARAMETERS);

}  // namespace twinwarp::cuda
