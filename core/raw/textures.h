// CUDA arrays, textures and surfaces. The device must outlive the objects that these return.
#pragma once

#include "core/backend_api/textures.h"
#include "twinwarp/device.h"

namespace twinwarp::internal::raw {

TWINWARP_API std::unique_ptr<backend::Array> create_array(const Device& device, const backend::ArrayShape& shape);
TWINWARP_API std::unique_ptr<backend::TextureObject> create_texture(const Device& device,
                                                                    const backend::TextureSource& source,
                                                                    const backend::Sampling& sampling);
TWINWARP_API std::unique_ptr<backend::TextureObject> create_surface(const Device& device, const backend::Array& array);
// Does not wait for the stream.
TWINWARP_API void copy_box(const Stream& stream, const backend::BoxCopy& box);

}  // namespace twinwarp::internal::raw
