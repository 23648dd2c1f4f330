#pragma once

#include <string>
#include <string_view>

namespace twinwarp::internal::cache {

// Everything that a cached result depends on.
class CacheKey {
 public:
  // Each part is prefixed with its length, so that different lists of parts never make the same key.
  void add(std::string_view part) { text_.append(std::to_string(part.size())).append(":").append(part); }
  std::string digest() const;  // 32 hexadecimal digits.

 private:
  std::string text_;
};

}  // namespace twinwarp::internal::cache
