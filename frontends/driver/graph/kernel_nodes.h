#pragma once

#include "frontends/driver/graph/graph.h"

namespace twinwarp::driver {

// It keeps the attributes of `old`, if there is one.
Work kernel_work(const CUDA_KERNEL_NODE_PARAMS_v3& params, const Launch* old);

}  // namespace twinwarp::driver
