#pragma once

#include "core/capture/file.h"
#include "core/runtime/recorder.h"
#include "twinwarp/capture.h"
#include "twinwarp/error.h"

namespace twinwarp::internal {

// Writes the launches that the options choose to a capture. `path` and `id` are as for a CaptureWriter. If it cannot,
// it tells `on_failure` why, once, and lets the program's launches run unrecorded.
std::unique_ptr<Recorder> make_recorder(DeviceState& device, std::filesystem::path path, CaptureId id,
                                        RecordOptions options, std::function<void(const Error&)> on_failure);

}  // namespace twinwarp::internal
