#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "twinwarp/export.h"
#include "twinwarp/types.h"

namespace twinwarp::internal::system {

// The size limit for source, PTX and other code, also after decompression.
constexpr std::uint64_t kMaxCodeBytes = std::uint64_t{512} << 20;

// Throws "WHAT takes N MiB, and the limit is M MiB" if `bytes` exceeds the limit.
TWINWARP_API void require_at_most(std::uint64_t bytes, std::uint64_t max, std::string_view what,
                                  std::string_view remedy);
// Returns the memory available to the process, beyond which the OOM killer would end it.
TWINWARP_API std::uint64_t host_memory_bytes();

TWINWARP_API std::string read_file(const std::filesystem::path& path);

// Bytes, and the owner that keeps them alive.
struct SharedBytes {
  static SharedBytes copy_of(Bytes bytes);
  // Maps the file. A small file, or one that cannot be mapped such as a pipe, is read instead.
  TWINWARP_API static SharedBytes map(const std::filesystem::path& path);

  Bytes bytes;
  std::shared_ptr<const void> owner;
};

// Returns a path in /proc for this process's descriptor, valid while the descriptor is open.
TWINWARP_API std::filesystem::path path_for_other_processes(int descriptor);

// Whether the path names an open descriptor, as /dev/stdout and /dev/fd/3 do, or the file that is standard output or
// standard error. Such a file must be appended to, not replaced.
TWINWARP_API bool is_open_log(const std::filesystem::path& path);

// A temporary file that `commit` renames onto its path. Creating it early detects an unwritable path before any work is
// done. An open log is appended to in place.
class TWINWARP_API PendingFile {
 public:
  explicit PendingFile(const std::filesystem::path& path);
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  void write(Bytes bytes);
  void commit();

 private:
  void name_temporary(const std::function<bool(const char*)>& create);

  std::filesystem::path path_;
  std::filesystem::path temporary_;  // Empty while the file has no name, and once it is committed.
  bool is_in_place_ = false;         // True for a device, a pipe or an open log.
  int descriptor_ = -1;
};

// Throws unless a PendingFile can be made for `path`.
TWINWARP_API void require_writable(const std::filesystem::path& path);
// Replaces the file atomically, through a PendingFile.
TWINWARP_API void write_file(const std::filesystem::path& path, Bytes bytes);

// A directory that only its owner can read.
class TWINWARP_API TemporaryDirectory {
 public:
  TemporaryDirectory();
  ~TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::filesystem::path& path() const { return path_; }
  void add(std::string_view name, std::string_view text) const;

 private:
  std::filesystem::path path_;
};

}  // namespace twinwarp::internal::system
