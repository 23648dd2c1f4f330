// CUDA arrays, whose handles are the driver's.
#pragma once

#include "frontends/cuda/runtime/state/entry.h"

namespace twinwarp::cudart::texture {

inline CUarray to_driver(cudaArray_const_t array) { return reinterpret_cast<CUarray>(const_cast<cudaArray_t>(array)); }

inline CUmipmappedArray to_driver(cudaMipmappedArray_const_t array) {
  return reinterpret_cast<CUmipmappedArray>(const_cast<cudaMipmappedArray_t>(array));
}

CUDA_ARRAY3D_DESCRIPTOR describe(cudaArray_const_t array);
std::size_t element_bytes(cudaArray_const_t array);

}  // namespace twinwarp::cudart::texture
