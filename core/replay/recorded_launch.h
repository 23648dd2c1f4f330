#pragma once

#include "core/backend_api/backend.h"
#include "core/capture_file/file.h"

namespace twinwarp::internal::replay {

LaunchConfig config_of(const capture::LaunchT& launch);
// Raises the device's limits to those that the launch had.
void raise_limits(backend::Backend& device, const capture::LaunchT& launch);

}  // namespace twinwarp::internal::replay
