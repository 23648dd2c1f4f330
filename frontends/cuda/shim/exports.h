// The table of a library's exported functions.
#pragma once

#include <cstddef>

#include "frontends/cuda/shim/call_forwarding.h"

namespace twinwarp::shim {

struct Export {
  const char* name;
  int (*function)();
  int (*refusal)();

  bool is_implemented() const { return function != refusal; }
};

}  // namespace twinwarp::shim

// The last row has a null name.
TWINWARP_EXPORT const twinwarp::shim::Export* twinwarp_exports();
