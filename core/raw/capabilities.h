#pragma once

#include <map>

#include "core/backend_api/capabilities.h"
#include "twinwarp/device.h"

namespace twinwarp::internal::raw {

// These load the backend's plugin, but open no device.
TWINWARP_API backend::Capabilities capabilities_of(Backend backend);
TWINWARP_API std::map<int, int> hardware_attributes(Backend backend, int ordinal);  // By CUdevice_attribute.

}  // namespace twinwarp::internal::raw
