#include "twinwarp/coverage.h"

#include <cstdio>

#include "core/report/counting.h"
#include "core/system/files.h"

namespace twinwarp {

struct internal::coverage::CoverageState {
  // The program may change directory.
  explicit CoverageState(const std::filesystem::path& file) : path(std::filesystem::absolute(file)) {}

  std::filesystem::path path;
  report::CountingSession session{{.coverage = true}};
};

Coverage::Coverage(const std::filesystem::path& path) {
  internal::system::require_writable(path);
  state_ = std::make_unique<internal::coverage::CoverageState>(path);
}

Coverage::~Coverage() {
  try {
    finish();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "twinwarp: %s\n", error.what());
  }
}

void Coverage::finish() {
  const auto state = std::move(state_);
  if (!state || state->session.is_inherited()) return;
  for (const std::string& notice : state->session.write_coverage(state->path))
    std::fprintf(stderr, "twinwarp: %s\n", notice.c_str());
}

}  // namespace twinwarp
