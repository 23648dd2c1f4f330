#pragma once

#include "twinwarp/capture.h"

namespace twinwarp::internal {

// Sets the environment so that each device that this process or a child opens adds to the file. An earlier capture
// there stays until the first of them has a launch to record.
TWINWARP_API void record_every_device(const std::filesystem::path& path, const RecordOptions& options);

enum class Recorded { kLaunches, kNoLaunch, kEarlierLaunches };
// Takes that out of this process's environment again, and says what the file holds.
TWINWARP_API Recorded stop_recording_every_device();

TWINWARP_API bool is_recorded(const Device& device);

}  // namespace twinwarp::internal
