#pragma once

#include "twinwarp/capture.h"

namespace twinwarp::internal {

// Starts the file, and sets the environment so that each device that this process or a child opens adds to it.
TWINWARP_API void record_every_device(const std::filesystem::path& path, const RecordOptions& options);
// Takes that out of this process's environment again.
TWINWARP_API void stop_recording_every_device();

TWINWARP_API bool is_recorded(const Device& device);

}  // namespace twinwarp::internal
