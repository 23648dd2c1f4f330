#include "twinwarp/coverage.h"

#include <cstdio>

#include "core/report/counting.h"
#include "core/system/files.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp {

struct internal::coverage::CoverageState {
  // The program may change directory.
  explicit CoverageState(const std::filesystem::path& file) : path(std::filesystem::absolute(file)) {}

  std::filesystem::path path;
  report::CountingSession session{{.coverage = true}};
};

// A slip such as `--coverage app.cu` must not cost a source.
void internal::report::require_no_other_file(const std::filesystem::path& coverage) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(coverage, unknown) || system::is_open_log(coverage)) return;
  const std::string text = system::read_file(coverage);
  if (trim(text).empty() || text.starts_with("TN:") || contains(text, "\nend_of_record")) return;
  throw Error({.code = Code::kInvalidValue,
               .cause = "'" + coverage.string() + "' is not an LCOV file, and writing coverage would replace it",
               .remedy = "Name another file, such as kernels.info, or delete this one."});
}

Coverage::Coverage(const std::filesystem::path& path) {
  internal::system::require_writable(path);
  internal::report::require_no_other_file(path);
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
