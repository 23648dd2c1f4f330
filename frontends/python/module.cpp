#include "frontends/python/native.h"

NB_MODULE(_native, module) {
  using namespace twinwarp::python;
  // Objects that are alive at interpreter shutdown are not our leaks.
  nb::set_leak_warnings(false);
  module.attr("version") = TWINWARP_VERSION;
  bind_errors();
  bind_bundles(module);
  bind_devices(module);
  bind_arrays(module);
  bind_dispatch(module);
  bind_captures(module);
  bind_numba(module);
}
