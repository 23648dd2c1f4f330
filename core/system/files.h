#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "twinwarp/export.h"
#include "twinwarp/types.h"

namespace twinwarp::internal {

// Of source, PTX and other code, also once it is decompressed.
constexpr std::uint64_t kMaxCodeBytes = std::uint64_t{512} << 20;

// Throws "WHAT takes N MiB, and the limit is M MiB" if it is so.
TWINWARP_API void require_at_most(std::uint64_t bytes, std::uint64_t most, std::string_view what,
                                  std::string_view remedy);
// Past this, the host would end the process with no message.
TWINWARP_API std::uint64_t host_memory_bytes();

TWINWARP_API std::string read_file(const std::filesystem::path& path);

// Bytes, and what keeps them alive.
struct SharedBytes {
  static SharedBytes copy_of(Bytes bytes);
  // A small file is read, as is what cannot be mapped, such as a pipe.
  TWINWARP_API static SharedBytes map(const std::filesystem::path& path);

  Bytes bytes;
  std::shared_ptr<const void> owner;
};

// A path in /proc that leads to this process's descriptor, for as long as it is open.
TWINWARP_API std::filesystem::path path_for_other_processes(int descriptor);

// Whether the path leads to a descriptor, as /dev/stdout and /dev/fd/3 do, or to the file that is standard output or
// standard error. What has been written there must stay.
TWINWARP_API bool is_open_log(const std::filesystem::path& path);

// A file that is written beside its place, and appears there only on `commit`. Making it early shows a path that
// cannot be written before any work is done. An open log is added to in place.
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
  bool is_in_place_ = false;         // As a device, a pipe or an open log is written.
  int descriptor_ = -1;
};

// Throws unless a PendingFile can be made for `path`.
TWINWARP_API void require_writable(const std::filesystem::path& path);
// By a PendingFile.
TWINWARP_API void write_file(const std::filesystem::path& path, Bytes bytes);

// Only its owner can read it.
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

}  // namespace twinwarp::internal
