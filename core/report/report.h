// What `--report` writes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "twinwarp/device.h"

namespace twinwarp::internal {

class Ledger;

struct Report {
  struct Fallback {
    std::string kernel;
    std::string reason;  // Why the warp schedule could not take it.
  };
  struct Launches {
    std::uint64_t total() const { return warp + thread + gpu; }

    std::uint64_t warp = 0, thread = 0, gpu = 0;
  };
  struct Refusal {
    std::string message;  // The cause, with the remedy on the next line.
    std::string program;  // The file of the process that met it.
    std::uint64_t count = 1;
  };

  std::vector<Finding> findings;
  Launches launches;
  std::vector<Fallback> fallbacks;
  std::uint64_t suppressed = 0;           // Findings that are left out, with their repeats.
  std::vector<Refusal> refusals, probes;  // As refusals.h tells them apart.
};

// What has run on the device so far.
TWINWARP_API Report report_of(const Device& device);

// As JSON. The file is replaced whole or not at all.
TWINWARP_API void write_report(const Report& report, const std::filesystem::path& path);
// The same, as SARIF 2.1.0.
TWINWARP_API void write_sarif(const Report& report, const std::filesystem::path& path);
// The line that ends a run: "2 findings: 1 leak, 1 race; 12 launches; 1 refusal".
TWINWARP_API std::string summary_of(const Report& report, bool was_checked);
// The refusals and the probes, as a terminal shows them.
TWINWARP_API std::string describe_refusals(const Report& report);

// While it lives, this process and those that it starts add to it as they go, so it is whole however they end. If it
// was made under another, that one gets its launches.
class TWINWARP_API SharedReport {
 public:
  static constexpr const char* kVariable = "TWINWARP_INTERNAL_REPORT";

  SharedReport();  // Sets the variable to `path()`.
  ~SharedReport();
  SharedReport(const SharedReport&) = delete;
  SharedReport& operator=(const SharedReport&) = delete;

  const std::filesystem::path& path() const { return path_; }
  Report read() const;

 private:
  std::string outer_path_;
  int descriptor_;
  std::filesystem::path path_;
  Ledger* ledger_ = nullptr;
};

}  // namespace twinwarp::internal
