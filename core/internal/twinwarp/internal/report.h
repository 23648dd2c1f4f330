// What `--report` writes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "twinwarp/device.h"

namespace twinwarp::internal {

struct Report {
  struct Fallback {
    std::string kernel;
    std::string reason;  // Why the warp schedule could not take it.
  };
  struct Launches {
    std::uint64_t warp = 0, thread = 0, gpu = 0;
  };

  std::vector<Finding> findings;
  Launches launches;
  std::vector<Fallback> fallbacks;
  std::uint64_t suppressed = 0;  // Findings that are left out, with their repeats.
};

// What has run on the device so far.
TWINWARP_API Report report_of(const Device& device);

// As JSON. The file is replaced whole or not at all.
TWINWARP_API void write_report(const Report& report, const std::filesystem::path& path);
// The same, as SARIF 2.1.0.
TWINWARP_API void write_sarif(const Report& report, const std::filesystem::path& path);
// The line that ends a checked run: "2 findings: 1 leak, 1 race".
TWINWARP_API std::string summary_of(const Report& report);

// Gathers a report from other processes, however they end. Every Device that is opened with kVariable set to `path()`
// adds to it as it goes, by itself.
class TWINWARP_API SharedReport {
 public:
  static constexpr const char* kVariable = "TWINWARP_INTERNAL_REPORT";

  SharedReport();  // Makes a temporary file, which the destructor removes.
  ~SharedReport();
  SharedReport(const SharedReport&) = delete;
  SharedReport& operator=(const SharedReport&) = delete;

  const std::filesystem::path& path() const { return path_; }
  Report read() const;

 private:
  std::filesystem::path path_;
};

}  // namespace twinwarp::internal
