// What the library needs of files, beyond what it shares with the frontends.
#pragma once

#include <memory>
#include <string_view>

#include "twinwarp/internal/files.h"

namespace twinwarp::internal {

// Throws "cannot ACTION 'PATH': " and errno's text.
[[noreturn]] void throw_file_error(std::string_view action, const std::filesystem::path& path);

// Bytes, and what keeps them alive.
struct SharedBytes {
  static SharedBytes copy_of(Bytes bytes);
  // A small file is read, as is what cannot be mapped, such as a pipe.
  static SharedBytes map(const std::filesystem::path& path);

  Bytes bytes;
  std::shared_ptr<const void> owner;
};

class Descriptor {
 public:
  Descriptor(const std::filesystem::path& path, int flags);
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return value_; }

 private:
  int value_;
};

// "$TMPDIR/twinwarp-XXXXXX", for mkdtemp and mkstemp.
std::string temporary_pattern();

class TemporaryDirectory {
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
