// A weak definition of each function in NVIDIA's headers, so that any program loads. A strong definition overrides it.
#include "frontends/cuda/shim/exports.h"
#include "frontends/cuda/shim/messages.h"

extern "C" {

#define TWINWARP_FUNCTION(name)                                             \
  static int refuse_##name() __asm__("refuse_" #name);                      \
  static int refuse_##name() { return twinwarp::shim::refuse_call(#name); } \
  __attribute__((weak, visibility("default"), alias("refuse_" #name))) int name();
#include "functions.inc"
#undef TWINWARP_FUNCTION
}

const twinwarp::shim::Export* twinwarp_exports() {
  static const twinwarp::shim::Export kTable[] = {
#define TWINWARP_FUNCTION(name) {#name, name, refuse_##name},
#include "functions.inc"
      {}};
  return kTable;
}
