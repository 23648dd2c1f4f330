#pragma once

#include "core/capture_file/file.h"
#include "core/runtime/recorder.h"
#include "twinwarp/capture.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::record {

// Creates a recorder that writes the selected launches to a capture. `path` and `id` are as for a CaptureWriter. On an
// error it calls `on_failure` once, and lets later launches run unrecorded.
std::unique_ptr<runtime::Recorder> make_recorder(runtime::DeviceState& device, std::filesystem::path path,
                                                 capture_file::CaptureId id, RecordOptions options,
                                                 std::function<void(const Error&)> on_failure);

}  // namespace twinwarp::internal::record
