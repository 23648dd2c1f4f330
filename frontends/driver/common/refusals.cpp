// A weak definition of each function in NVIDIA's headers, so that any program loads. The linker prefers a real one.
#include "frontends/driver/common/exports.h"
#include "frontends/driver/common/messages.h"

extern "C" {

#define TWINWARP_FUNCTION(name)                                             \
  static int refuse_##name() __asm__("refuse_" #name);                      \
  static int refuse_##name() { return twinwarp::cuda::refuse_call(#name); } \
  __attribute__((weak, visibility("default"), alias("refuse_" #name))) int name();
#include "functions.inc"
#undef TWINWARP_FUNCTION
}

const twinwarp::cuda::Export* twinwarp_exports() {
  static const twinwarp::cuda::Export kTable[] = {
#define TWINWARP_FUNCTION(name) {#name, name, refuse_##name},
#include "functions.inc"
      {}};
  return kTable;
}
