// Shared by copies and memcpy nodes.
#pragma once

#include "frontends/cuda/runtime/state/entry.h"

namespace twinwarp::cudart::memory {

CUDA_MEMCPY3D to_driver(const cudaMemcpy3DParms& box);

}  // namespace twinwarp::cudart::memory
