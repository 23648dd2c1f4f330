// File helpers that are private to the library.
#pragma once

#include <memory>
#include <string_view>

#include "core/system/files.h"

namespace twinwarp::internal::system {

// Throws "cannot ACTION 'PATH': " and errno's text.
[[noreturn]] void throw_file_error(std::string_view action, const std::filesystem::path& path);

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

}  // namespace twinwarp::internal::system
