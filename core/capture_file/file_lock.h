#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "core/system/descriptor.h"

namespace twinwarp::internal::capture_file {

// One of a capture's two file locks. It is released when its process ends, even by a signal.
class FileLock {
 public:
  enum Purpose : short {  // Each value is the offset of the locked byte.
    kWriting,             // Held while a record is written. Acquiring it blocks.
    kRecording,           // Held for a whole recording. Acquiring it does not block.
  };

  FileLock(const system::Descriptor& file, Purpose purpose) : file_(file), purpose_(purpose) {
    is_held_by_another_ = !set(F_WRLCK) && (errno == EAGAIN || errno == EACCES);
  }
  ~FileLock() { set(F_UNLCK); }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  bool is_held_by_another() const { return is_held_by_another_; }

  static bool is_held(const system::Descriptor& file, Purpose purpose) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = purpose, .l_len = 1};
    return fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  }

 private:
  bool set(short type) const {
    const struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = purpose_, .l_len = 1};
    return TEMP_FAILURE_RETRY(fcntl(file_.get(), purpose_ == kWriting ? F_OFD_SETLKW : F_OFD_SETLK, &lock)) == 0;
  }

  const system::Descriptor& file_;
  Purpose purpose_;
  bool is_held_by_another_;
};

}  // namespace twinwarp::internal::capture_file
