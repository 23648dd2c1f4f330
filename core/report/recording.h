#pragma once

#include "twinwarp/capture.h"

namespace twinwarp::internal::record {
class CaptureOutput;
}

namespace twinwarp::internal::report {

// What the capture file contains after a recording.
enum class Recorded { kLaunches, kNoLaunch, kEarlierLaunches };

// While a session lives, every device that this process or a child opens is recorded to the file. An earlier capture at
// the path is kept unless a launch is recorded and no recorder fails.
class TWINWARP_API RecordingSession {
 public:
  RecordingSession(const std::filesystem::path& path, const RecordOptions& options);
  RecordingSession(const RecordingSession&) = delete;
  RecordingSession& operator=(const RecordingSession&) = delete;
  // Calls `finish`, and reports its error as a refusal.
  ~RecordingSession();

  // Call it once, with the program's status from `wait`. Throws if the recording failed.
  Recorded finish(int wait_status = 0);

 private:
  std::unique_ptr<record::CaptureOutput> output_;
};

TWINWARP_API bool is_recorded(const Device& device);

}  // namespace twinwarp::internal::report
