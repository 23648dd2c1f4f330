// What `replay` and `parity` share: the options of a comparison, and the way its outcome gets out.
#pragma once

#include "frontends/cli/device_flags.h"
#include "frontends/cli/outcome.h"

namespace twinwarp::cli {

struct ReplayFlags {
  DeviceFlags device;
  std::string ulps = "0", absolute = "0", relative = "0";
  std::string format, output;
  bool strict = false, allows_refusals = false;

  // `first`, and then all of these, with --report alone of the device's.
  std::vector<Option> options_after(std::vector<Option> first);
};

class Replayer {
 public:
  // Refuses a wrong call, or a path that cannot be written or is among `inputs`, before any work is done.
  Replayer(const ReplayFlags& flags, std::vector<std::string> inputs);

  // Whether a program will parse standard output, so that nothing else may go there.
  bool owns_standard_output() const { return output_.empty() && write_ != as_text; }

  // Replays, writes the reports, and gives the exit status. `subject` and `program_failure` are the Outcome's.
  int run(const std::filesystem::path& capture, Backend backend, std::string subject,
          std::string program_failure = "") const;

 private:
  Tolerance tolerance_;
  bool is_strict_, allows_refusals_;
  std::string (*write_)(const Outcome&);
  std::string output_;  // Empty for standard output.
  DeviceFlags device_;
};

}  // namespace twinwarp::cli
