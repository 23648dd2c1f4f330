// A weak definition of each function, which forwards to the wrapped library. A strong definition overrides it.
#include "frontends/cuda/shim/forwards.h"

#include <atomic>

namespace {

[[gnu::noinline]] twinwarp::shim::WordFunction* behind(std::atomic<void*>& known, const char* name) {
  if (known == nullptr) known = twinwarp::shim::find_wrapped(name);
  return reinterpret_cast<twinwarp::shim::WordFunction*>(known.load());
}

}  // namespace

#define TWINWARP_FUNCTION(name)                                               \
  TWINWARP_EXPORT __attribute__((weak)) long name(TWINWARP_WORD_PARAMETERS) { \
    static std::atomic<void*> known;                                          \
    return behind(known, #name)(TWINWARP_WORDS);                              \
  }
#include "functions.inc"
