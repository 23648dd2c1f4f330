#pragma once

#include "core/capture/file.h"
#include "core/capture/file_lock.h"
#include "core/report/recording.h"

namespace twinwarp::internal {

// The file of one recording, which no other can have meanwhile, and which only its user can read. Where there is an
// earlier capture, the recording goes to a file beside it until it is done.
class CaptureOutput {
 public:
  // Throws if the path has something else than a capture or an empty file, or is being recorded.
  explicit CaptureOutput(const std::filesystem::path& path);
  ~CaptureOutput();
  CaptureOutput(const CaptureOutput&) = delete;
  CaptureOutput& operator=(const CaptureOutput&) = delete;

  // What a CaptureWriter takes.
  const std::filesystem::path& path() const { return partial_ ? partial_->path : target_->path; }
  CaptureId id() const { return id_; }

  struct Ending {
    int wait_status = 0;             // The program's. If that, or a child that failed it, was killed, there is no End.
    bool replaces_if_empty = false;  // A capture with no launch takes an earlier one's place too.
  };
  // Throws if a writer has failed, or if one that is cut short would replace an earlier capture. That then stays.
  Recorded finish(Ending ending);

 private:
  struct Claimed {
    explicit Claimed(const std::filesystem::path& given);

    std::filesystem::path path;  // With no links in it.
    Descriptor file;
    FileLock lock;
  };

  std::filesystem::path name_;
  std::optional<Claimed> target_, partial_;
  CaptureId id_;
};

}  // namespace twinwarp::internal
