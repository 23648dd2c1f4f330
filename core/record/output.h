#pragma once

#include "core/capture_file/file.h"
#include "core/capture_file/file_lock.h"
#include "core/report/recording.h"

namespace twinwarp::internal::record {

// The output file of one recording. It is locked against other recordings, and only its user can read it. If the path
// has an earlier capture, the recording goes to PATH.partial until it is complete.
class CaptureOutput {
 public:
  // Throws if the path is neither a capture nor an empty file, or is being recorded.
  explicit CaptureOutput(const std::filesystem::path& path);
  ~CaptureOutput();
  CaptureOutput(const CaptureOutput&) = delete;
  CaptureOutput& operator=(const CaptureOutput&) = delete;

  // The arguments for a CaptureWriter.
  const std::filesystem::path& path() const { return partial_ ? partial_->path : target_->path; }
  capture_file::CaptureId id() const { return id_; }

  struct Ending {
    int wait_status = 0;  // The program's status. If it, or a child that made it fail, was killed, no End is written.
    bool replaces_if_empty = false;  // A capture with no launch also replaces an earlier one.
  };
  // Throws if a writer failed, or if a truncated capture would replace an earlier one. The earlier one is then kept.
  report::Recorded finish(Ending ending);

 private:
  struct Claimed {
    explicit Claimed(const std::filesystem::path& given);

    std::filesystem::path path;  // Canonical.
    system::Descriptor file;
    capture_file::FileLock lock;
  };

  std::filesystem::path name_;
  std::optional<Claimed> target_, partial_;
  capture_file::CaptureId id_;
};

}  // namespace twinwarp::internal::record
