#pragma once

#include "frontends/cuda/driver/graph/graph.h"

namespace twinwarp::driver::graph {

// The work keeps the attributes of `old`, which may be null.
Work kernel_work(const CUDA_KERNEL_NODE_PARAMS_v3& params, const Launch* old);

}  // namespace twinwarp::driver::graph
