#pragma once

#include "twinwarp/capture.h"

namespace twinwarp::internal {

class CaptureOutput;

// What a file holds after a recording.
enum class Recorded { kLaunches, kNoLaunch, kEarlierLaunches };

// While one lives, the environment has each device that this process or a child opens add to the file. An earlier
// capture there stays unless a launch is recorded and no recorder fails.
class TWINWARP_API RecordingSession {
 public:
  RecordingSession(const std::filesystem::path& path, const RecordOptions& options);
  RecordingSession(const RecordingSession&) = delete;
  RecordingSession& operator=(const RecordingSession&) = delete;
  // It finishes, and what `finish` would throw is a refusal.
  ~RecordingSession();

  // Once, with the program's status as `wait` gives it. Throws if the recording has failed.
  Recorded finish(int wait_status = 0);

 private:
  std::unique_ptr<CaptureOutput> output_;
};

TWINWARP_API bool is_recorded(const Device& device);

}  // namespace twinwarp::internal
