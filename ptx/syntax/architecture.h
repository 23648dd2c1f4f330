#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace twinwarp::ptx {

// A target such as sm_90, sm_90a or sm_100f.
struct Architecture {
  std::string name(std::string_view prefix = "sm_") const {
    return std::string(prefix).append(std::to_string(number)).append(suffix == 0 ? 0 : 1, suffix);
  }
  // Architecture-specific code runs on no later device. Family-specific code does, so it is not `specific`.
  bool specific() const { return suffix == 'a'; }
  bool family_specific() const { return suffix == 'f'; }
  friend std::strong_ordering operator<=>(const Architecture&, const Architecture&) = default;

  int number = 0;
  char suffix = 0;  // 'a', 'f' or none.
};

}  // namespace twinwarp::ptx
