#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "core/system/descriptor.h"

namespace twinwarp::internal {

// One of a capture's two locks. It ends with its process, however that ends.
class FileLock {
 public:
  enum Purpose : short {  // Each is the byte that it locks.
    kWriting,             // Around each record. It waits for its turn.
    kRecording,           // From a recording's start to its end. It does not wait.
  };

  FileLock(const Descriptor& file, Purpose purpose) : file_(file), purpose_(purpose) {
    is_anothers_ = !set(F_WRLCK) && (errno == EAGAIN || errno == EACCES);
  }
  ~FileLock() { set(F_UNLCK); }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  bool is_anothers() const { return is_anothers_; }

  static bool is_held(const Descriptor& file, Purpose purpose) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = purpose, .l_len = 1};
    return fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  }

 private:
  bool set(short type) const {
    const struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = purpose_, .l_len = 1};
    return TEMP_FAILURE_RETRY(fcntl(file_.get(), purpose_ == kWriting ? F_OFD_SETLKW : F_OFD_SETLK, &lock)) == 0;
  }

  const Descriptor& file_;
  Purpose purpose_;
  bool is_anothers_;
};

}  // namespace twinwarp::internal
