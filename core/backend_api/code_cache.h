#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace twinwarp::backend {

// A persistent cache of a backend's compiled code. A key must cover everything that affects its value. An entry may be
// lost, but a corrupt one is never returned. Both calls are thread-safe, and neither fails.
class CodeCache {
 public:
  virtual ~CodeCache() = default;
  virtual std::optional<std::string> find(std::string_view key) const = 0;
  virtual void store(std::string_view key, std::string_view value) const = 0;
};

}  // namespace twinwarp::backend
