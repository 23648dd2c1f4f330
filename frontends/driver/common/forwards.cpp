// A weak definition of each function, which passes the call on. The linker prefers a real one.
#include "frontends/driver/common/forwards.h"

#include <atomic>

namespace {

[[gnu::noinline]] twinwarp::cuda::WordFunction* behind(std::atomic<void*>& known, const char* name) {
  if (known == nullptr) known = twinwarp::cuda::find_behind(name);
  return reinterpret_cast<twinwarp::cuda::WordFunction*>(known.load());
}

}  // namespace

#define TWINWARP_FUNCTION(name)                                               \
  TWINWARP_EXPORT __attribute__((weak)) long name(TWINWARP_WORD_PARAMETERS) { \
    static std::atomic<void*> known;                                          \
    return behind(known, #name)(TWINWARP_WORDS);                              \
  }
#include "functions.inc"
