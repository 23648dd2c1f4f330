#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace twinwarp::backend {

// Where a backend keeps what it compiles, for later processes. A key holds all that shaped its value. Any entry may be
// lost, but none is found damaged. Both calls may come from any thread, and neither fails.
class CodeCache {
 public:
  virtual ~CodeCache() = default;
  virtual std::optional<std::string> find(std::string_view key) const = 0;
  virtual void store(std::string_view key, std::string_view value) const = 0;
};

}  // namespace twinwarp::backend
