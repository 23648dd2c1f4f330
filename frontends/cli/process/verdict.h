// Derives the exit status of `run` from the program's report.
#pragma once

#include "core/report/report.h"
#include "frontends/cli/options/command.h"

namespace twinwarp::cli::process {

struct VerdictFlags {
  std::string min_launches = "0";
  bool allow_refusals = false;

  Option min_launches_option();
  Option allow_refusals_option();
};

class Verdict {
 public:
  // DeviceFlags::apply must have run.
  Verdict(const VerdictFlags& flags, Backend backend);

  // The status is then the debugger's, and the user may end the program at any point.
  void expect_debugger() { is_debugged_ = true; }
  bool needs_launches() const { return min_launches_ != 0; }
  // Prints the verdict. Takes and returns a wait status, and keeps the program's own failure.
  int announce(const internal::report::Report& report, int status) const;

 private:
  std::uint64_t min_launches_;
  bool allows_refusals_;
  bool is_simulated_;
  bool is_debugged_ = false;
};

// Prints the refusals again, since a test runner hides a passing test's output. Returns whether there were any.
bool repeat_refusals(const internal::report::Report& report);

}  // namespace twinwarp::cli::process
