// The one table of what a library exports.
#pragma once

#include <cstddef>

#include "frontends/driver/common/words.h"

namespace twinwarp::cuda {

struct Export {
  const char* name;
  int (*function)();
  int (*refusal)();

  bool is_implemented() const { return function != refusal; }
};

}  // namespace twinwarp::cuda

// It ends in a row with no name.
TWINWARP_EXPORT const twinwarp::cuda::Export* twinwarp_exports();
