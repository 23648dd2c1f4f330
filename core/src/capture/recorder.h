#pragma once

#include "capture/file.h"
#include "runtime/recorder.h"
#include "twinwarp/capture.h"

namespace twinwarp::internal {

// Writes the launches that the options choose to a capture. `path` and `replaced` are as for a CaptureWriter.
std::unique_ptr<Recorder> make_recorder(DeviceState& device, const std::filesystem::path& path, RecordOptions options,
                                        std::optional<CaptureId> replaced = std::nullopt);

}  // namespace twinwarp::internal
