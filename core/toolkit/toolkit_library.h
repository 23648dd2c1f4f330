// The toolkit's shared libraries, which are opened on first use and never closed.
#pragma once

#include <string>
#include <string_view>

#include "support/fetch.h"

namespace twinwarp::internal::toolkit {

class ToolkitLibrary {
 public:
  // First loads the libraries in the same folder whose names start with `companions`. Throws if `name` is not
  // installed.
  explicit ToolkitLibrary(const std::string& name, std::string_view companions = {});

  // Throws if the symbol is missing.
  void* find(const char* symbol) const;
  std::string path() const;

 private:
  void* handle_;
};

// Declares a function pointer in a struct whose first member is `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is a name that is being declared.
#define TWINWARP_ENTRY(member, name) decltype(&(name)) member = reinterpret_cast<decltype(&(name))>(library.find(#name))

}  // namespace twinwarp::internal::toolkit
