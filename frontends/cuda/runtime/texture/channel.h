// Channel descriptors, and the driver's formats that they stand for.
#pragma once

#include "frontends/cuda/runtime/state/entry.h"

namespace twinwarp::cudart::texture {

struct Format {
  CUarray_format name;
  unsigned channels;
};

Format format_of(const cudaChannelFormatDesc& channel);
cudaChannelFormatDesc channel_of(Format format);

}  // namespace twinwarp::cudart::texture
