#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace twinwarp::internal {

struct Architecture {
  // "sm_90", "sm_90a", "sm_100f".
  static std::optional<Architecture> parse(std::string_view name);
  // By the `.target` directive.
  static std::optional<Architecture> of_ptx(std::string_view text);

  std::string name(std::string_view prefix = "sm_") const {
    return std::string(prefix).append(std::to_string(number)).append(suffix == 0 ? 0 : 1, suffix);
  }
  bool specific() const { return suffix == 'a'; }
  friend std::strong_ordering operator<=>(const Architecture&, const Architecture&) = default;

  int number = 0;
  char suffix = 0;  // 'a', 'f' or none.
};

}  // namespace twinwarp::internal
