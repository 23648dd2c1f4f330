// Each variant of a function is that function under another name, or with the thread's own default stream.
#include "frontends/driver/common/per_thread.h"

namespace {

[[maybe_unused, gnu::noinline]] long on_own_stream(TWINWARP_WORD_PARAMETERS, twinwarp::cuda::WordFunction* function) {
  const bool before = twinwarp_use_per_thread_stream(true);
  const long result = function(TWINWARP_WORDS);
  twinwarp_use_per_thread_stream(before);
  return result;
}

}  // namespace

#define TWINWARP_PER_THREAD(name, plain)              \
  TWINWARP_EXPORT twinwarp::cuda::WordFunction plain; \
  TWINWARP_EXPORT long name(TWINWARP_WORD_PARAMETERS) { return on_own_stream(TWINWARP_WORDS, plain); }
#define TWINWARP_SYNONYM(name, plain)                 \
  TWINWARP_EXPORT twinwarp::cuda::WordFunction plain; \
  TWINWARP_EXPORT long name(TWINWARP_WORD_PARAMETERS) { return plain(TWINWARP_WORDS); }
#include "variants.inc"
