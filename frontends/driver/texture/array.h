// CUDA arrays, plain and mipmapped.
#pragma once

#include "core/backend_api/textures.h"
#include "frontends/driver/context.h"

namespace twinwarp::driver {

struct ArrayObject {
  CUDA_ARRAY3D_DESCRIPTOR description;
  backend::ArrayShape shape;
  std::shared_ptr<const backend::Array> whole;  // The mipmapped array of which it is a level, if any.
  std::shared_ptr<const backend::Array> storage;
  std::vector<CUarray> levels;
};

using Arrays = Owned<CUarray, ArrayObject>;
using MipmappedArrays = Owned<CUmipmappedArray, ArrayObject>;

}  // namespace twinwarp::driver
