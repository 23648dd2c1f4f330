// What `--report` writes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/report/profile.h"
#include "twinwarp/device.h"

namespace twinwarp::internal::findings {
class Ledger;
}

namespace twinwarp::internal::report {

struct Report {
  struct Fallback {
    std::string kernel;
    std::string reason;  // Why the warp schedule could not run the kernel.
  };
  struct Launches {
    std::uint64_t total() const { return warp + thread + gpu; }

    std::uint64_t warp = 0, thread = 0, gpu = 0;
  };
  struct Kernel {
    std::string name;
    std::uint64_t launches = 0;
    double compile_seconds = 0, run_seconds = 0;
    std::optional<KernelProfile> profile{};
  };
  struct Cache {
    std::uint64_t hits = 0, misses = 0;
  };
  struct Refusal {
    std::string message;  // The cause, with the remedy on the next line.
    std::string program;  // The executable in which the refusal happened.
    std::uint64_t count = 1;
  };

  std::vector<Finding> findings;
  // The indices of those that a process printed to another standard error, as under a test runner.
  std::vector<std::size_t> hidden_findings;
  std::map<std::size_t, std::string> finding_programs;  // By index: the executable in which each first occurred.
  Launches launches;
  std::vector<Fallback> fallbacks;
  std::vector<Kernel> kernels;  // Those that ran on the simulator.
  Cache cache;
  std::uint64_t suppressed = 0;                     // The number of suppressed findings, with their repeats.
  std::map<std::string, std::uint64_t> host_tasks;  // How often each ran, by name.
  std::vector<Refusal> refusals, probes;            // See refusals.h for the difference.
};

// Returns the device's report so far.
TWINWARP_API Report report_of(const Device& device);

// Writes JSON. The file is replaced atomically.
TWINWARP_API void write_report(const Report& report, const std::filesystem::path& path);
// Writes SARIF 2.1.0. The file is replaced atomically.
TWINWARP_API void write_sarif(const Report& report, const std::filesystem::path& path);
// Those of the host tasks that are built-in operators of PyTorch.
TWINWARP_API std::uint64_t count_pytorch_operators(const Report& report);
// The line that ends a run: "2 findings: 1 leak, 1 race; 12 launches; 1 refusal".
TWINWARP_API std::string summary_of(const Report& report, bool was_checked);
// Formats the refusals and the probes for a terminal.
TWINWARP_API std::string describe_refusals(const Report& report);

// A report in shared memory. This process and its descendants add to it as they run, so it is complete however they
// end. A nested SharedReport passes everything on to the outer one as it ends.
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
  findings::Ledger* ledger_ = nullptr;
};

}  // namespace twinwarp::internal::report
