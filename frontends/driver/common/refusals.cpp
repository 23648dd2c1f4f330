// A weak definition of each function in NVIDIA's headers, so that any program loads. The linker prefers a real one.
#include "messages.h"

#define TWINWARP_FUNCTION(name) \
  extern "C" __attribute__((weak, visibility("default"))) int name() { return twinwarp::cuda::refuse_call(#name); }

#include "functions.inc"
