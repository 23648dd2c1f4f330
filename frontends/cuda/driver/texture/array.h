// CUDA arrays, plain and mipmapped.
#pragma once

#include "core/backend_api/textures.h"
#include "frontends/cuda/driver/state/context.h"

namespace twinwarp::driver::texture {

struct ArrayObject {
  CUDA_ARRAY3D_DESCRIPTOR description;
  backend::ArrayShape shape;
  std::shared_ptr<const backend::Array> whole;  // For a mipmap level, its mipmapped array.
  std::shared_ptr<const backend::Array> storage;
  std::vector<CUarray> levels;
};

using Arrays = Owned<CUarray, ArrayObject>;
using MipmappedArrays = Owned<CUmipmappedArray, ArrayObject>;

}  // namespace twinwarp::driver::texture
