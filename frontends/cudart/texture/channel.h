// Channel descriptors, and the driver's formats that they stand for.
#pragma once

#include "frontends/cudart/entry.h"

namespace twinwarp::cudart {

struct Format {
  CUarray_format name;
  unsigned channels;
};

Format format_of(const cudaChannelFormatDesc& channel);
cudaChannelFormatDesc channel_of(Format format);

}  // namespace twinwarp::cudart
