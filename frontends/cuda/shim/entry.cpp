#include "frontends/cuda/shim/entry.h"

namespace twinwarp::shim {

void throw_failure(std::optional<int> status) { throw Failure(status); }

}  // namespace twinwarp::shim
