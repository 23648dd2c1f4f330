// What graphs share with plain copies.
#pragma once

#include "frontends/cudart/entry.h"

namespace twinwarp::cudart {

CUDA_MEMCPY3D to_driver(const cudaMemcpy3DParms& box);

}  // namespace twinwarp::cudart
