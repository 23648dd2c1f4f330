#pragma once

#include <filesystem>
#include <string>

#include "twinwarp/export.h"
#include "twinwarp/types.h"

namespace twinwarp::internal {

TWINWARP_API std::string read_file(const std::filesystem::path& path);

// A file that is written beside its place, and appears there only on `commit`. Making it early shows a path that
// cannot be written before any work is done.
class TWINWARP_API PendingFile {
 public:
  explicit PendingFile(const std::filesystem::path& path);
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  void write(Bytes bytes);
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;  // Empty once committed, and for a device or a pipe, which is written in place.
  int descriptor_ = -1;
};

// Throws unless a PendingFile can be made for `path`.
TWINWARP_API void require_writable(const std::filesystem::path& path);
// By a PendingFile.
TWINWARP_API void write_file(const std::filesystem::path& path, Bytes bytes);

}  // namespace twinwarp::internal
