#pragma once

#include "twinwarp/build.h"

namespace twinwarp::internal {

// As `build`, through the disk cache. A bundle that is found there gives no warnings again.
Bundle cached_build(const std::vector<Source>& sources, const BuildOptions& options);

}  // namespace twinwarp::internal
