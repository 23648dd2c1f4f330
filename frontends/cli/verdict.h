// What a program's report makes of its exit status.
#pragma once

#include "core/report/report.h"
#include "frontends/cli/command.h"

namespace twinwarp::cli {

struct VerdictFlags {
  std::string min_launches = "0";
  bool allow_refusals = false;

  Option min_launches_option();
  Option allow_refusals_option();
};

class Verdict {
 public:
  // The checks must be in the environment by now.
  Verdict(const VerdictFlags& flags, Backend backend);

  bool needs_launches() const { return min_launches_ != 0; }
  // Prints what there is to say. Takes and gives a status as waitpid's: the program's own failure stays.
  int announce(const internal::Report& report, int status) const;

 private:
  std::uint64_t min_launches_;
  bool allows_refusals_;
  bool is_simulated_;
};

// A test runner hides the output of a test that passes, so they are printed again. Gives whether there was a refusal.
bool repeat_refusals(const internal::Report& report);

}  // namespace twinwarp::cli
