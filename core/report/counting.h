// Counting for coverage and the profile, across a process and its descendants.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "twinwarp/export.h"

namespace twinwarp::internal::counts {
class Store;
}

namespace twinwarp::internal::report {

struct Report;

// Each simulated device that is opened while a session lives counts into it, so the counts are complete however a
// process ends. A nested session passes its counts on to the outer one.
class TWINWARP_API CountingSession {
 public:
  static constexpr const char* kVariable = "TWINWARP_INTERNAL_COUNTS";

  struct Wanted {
    bool coverage = false, profile = false;
  };

  explicit CountingSession(Wanted wanted);  // Sets the variable.
  ~CountingSession();
  CountingSession(const CountingSession&) = delete;
  CountingSession& operator=(const CountingSession&) = delete;

  // Whether this is a forked child's copy.
  bool is_inherited() const;
  // A source's relative path is also looked for here, after the working directories.
  void add_source_folder(const std::filesystem::path& folder) { source_folders_.push_back(folder); }

  // Writes LCOV, and replaces the file atomically. Returns what the user should know, a line or two for each notice.
  std::vector<std::string> write_coverage(const std::filesystem::path& path) const;
  // Gives each of the report's kernels its profile.
  void add_profile(Report& report) const;

 private:
  void leave() const;

  std::shared_ptr<counts::Store> outer_, store_;
  std::string outer_variable_;
  int descriptor_, process_;
  std::vector<std::filesystem::path> source_folders_;
};

// Throws if writing coverage there would replace a file that is not LCOV.
TWINWARP_API void require_no_other_file(const std::filesystem::path& coverage);

inline bool is_counting() {
  const char* value = std::getenv(CountingSession::kVariable);
  return value != nullptr && *value != '\0';
}

}  // namespace twinwarp::internal::report
