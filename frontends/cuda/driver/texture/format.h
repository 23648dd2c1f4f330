// The formats of texels.
#pragma once

#include "core/backend_api/textures.h"
#include "frontends/cuda/driver/state/entry.h"

namespace twinwarp::driver::texture {

// Each fails for an unknown format, and refuses a packed, planar or compressed one.
backend::TexelFormat texel_format(CUarray_format format, unsigned channels);
backend::TexelFormat texel_format(CUresourceViewFormat format);

// Whether the format's integers are always read as normalised floats.
inline bool is_normalized(CUarray_format format) {
  return format >= CU_AD_FORMAT_UNORM_INT8X1 && format <= CU_AD_FORMAT_SNORM_INT16X4;
}

// The maximum width of a texture over linear memory.
std::size_t max_linear_texels(const backend::TexelFormat& format);

}  // namespace twinwarp::driver::texture
