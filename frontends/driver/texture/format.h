// The formats of texels.
#pragma once

#include "core/backend_api/textures.h"
#include "frontends/driver/entry.h"

namespace twinwarp::driver {

// Each fails for an unknown format, and refuses a packed, planar or compressed one.
backend::TexelFormat texel_format(CUarray_format format, unsigned channels);
backend::TexelFormat texel_format(CUresourceViewFormat format);

// Its integers always read as fractions.
inline bool is_normalized(CUarray_format format) {
  return format >= CU_AD_FORMAT_UNORM_INT8X1 && format <= CU_AD_FORMAT_SNORM_INT16X4;
}

// Of a texture over linear memory.
std::size_t most_linear_texels(const backend::TexelFormat& format);

}  // namespace twinwarp::driver
