// The toolkit's shared libraries, which are opened on first use and never closed.
#pragma once

#include <string>
#include <string_view>

#include "support/fetch.h"

namespace twinwarp::internal {

class ToolkitLibrary {
 public:
  // Libraries beside it whose names start with `companions` are loaded first. Throws if it is not installed.
  explicit ToolkitLibrary(const std::string& name, std::string_view companions = {});

  // Throws if there is none.
  void* find(const char* symbol) const;
  std::string path() const;

 private:
  void* handle_;
};

// A member of a struct whose first member is `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is a name that is being declared.
#define TWINWARP_ENTRY(member, name) decltype(&(name)) member = reinterpret_cast<decltype(&(name))>(library.find(#name))

}  // namespace twinwarp::internal
