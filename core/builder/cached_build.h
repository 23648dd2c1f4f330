#pragma once

#include "twinwarp/build.h"

namespace twinwarp::internal::builder {

// Like `build`, through the disk cache. A cache hit does not repeat the warnings.
Bundle cached_build(const std::vector<Source>& sources, const BuildOptions& options);

}  // namespace twinwarp::internal::builder
