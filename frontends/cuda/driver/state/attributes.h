#pragma once

#include "frontends/cuda/driver/state/status.h"

namespace twinwarp::driver {

int attribute_of(CUdevice device, CUdevice_attribute attribute);

}  // namespace twinwarp::driver
