#pragma once

#include <filesystem>

#include "twinwarp/finding.h"

namespace twinwarp::internal::findings {

class Suppressions {
 public:
  Suppressions() = default;
  // Throws for an invalid line.
  explicit Suppressions(const std::filesystem::path& path);

  bool covers(const Finding& finding) const;

 private:
  struct Rule {
    std::string kind, pattern;
  };
  std::vector<Rule> rules_;
};

}  // namespace twinwarp::internal::findings
