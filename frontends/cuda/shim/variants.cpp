// Each variant calls its base function: either as a plain synonym, or with the per-thread default stream.
#include "frontends/cuda/shim/per_thread.h"

namespace {

[[maybe_unused, gnu::noinline]] long call_with_per_thread_stream(TWINWARP_WORD_PARAMETERS,
                                                                 twinwarp::shim::WordFunction* function) {
  const bool before = twinwarp_use_per_thread_stream(true);
  const long result = function(TWINWARP_WORDS);
  twinwarp_use_per_thread_stream(before);
  return result;
}

}  // namespace

#define TWINWARP_PER_THREAD(name, plain)              \
  TWINWARP_EXPORT twinwarp::shim::WordFunction plain; \
  TWINWARP_EXPORT long name(TWINWARP_WORD_PARAMETERS) { return call_with_per_thread_stream(TWINWARP_WORDS, plain); }
#define TWINWARP_SYNONYM(name, plain)                 \
  TWINWARP_EXPORT twinwarp::shim::WordFunction plain; \
  TWINWARP_EXPORT long name(TWINWARP_WORD_PARAMETERS) { return plain(TWINWARP_WORDS); }
#include "variants.inc"
