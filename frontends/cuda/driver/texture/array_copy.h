// Copies with a CUDA array at either end, or at both.
#pragma once

#include "frontends/cuda/driver/state/context.h"

namespace twinwarp::driver::texture {

inline bool has_array(const CUDA_MEMCPY3D& copy) {
  return copy.srcMemoryType == CU_MEMORYTYPE_ARRAY || copy.dstMemoryType == CU_MEMORYTYPE_ARRAY;
}

// The caller validates an endpoint that is not a CUDA array.
void check_array_ends(const CUDA_MEMCPY3D& copy);
void run_array_copy(const Stream& stream, const CUDA_MEMCPY3D& copy);

}  // namespace twinwarp::driver::texture
