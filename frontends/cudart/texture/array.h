// CUDA arrays, whose handles are the driver's.
#pragma once

#include "frontends/cudart/entry.h"

namespace twinwarp::cudart {

inline CUarray to_driver(cudaArray_const_t array) { return reinterpret_cast<CUarray>(const_cast<cudaArray_t>(array)); }

CUDA_ARRAY3D_DESCRIPTOR describe(cudaArray_const_t array);
std::size_t element_bytes(cudaArray_const_t array);

}  // namespace twinwarp::cudart
