// What `--report` writes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "twinwarp/device.h"

namespace twinwarp::internal {

struct Report {
  struct Finding {
    struct Location {
      std::string file;
      std::uint32_t line = 0;
    };
    std::string kind;
    std::string message;
    std::vector<Location> locations;
  };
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
};

// What has run on the device so far.
TWINWARP_API Report report_of(const Device& device);

// As JSON. The file is replaced whole or not at all.
TWINWARP_API void write_report(const Report& report, const std::filesystem::path& path);

// Gathers a report from other processes, however they end. Every Device that is opened with kVariable set to `path()`
// adds to it as it goes, by itself.
class TWINWARP_API SharedReport {
 public:
  static constexpr const char* kVariable = "TWINWARP_SHARED_REPORT";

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
