// What `replay` and `parity` share: the comparison options, the replay itself, and writing its outcome.
#pragma once

#include "frontends/cli/commands/counting.h"
#include "frontends/cli/formats/outcome.h"
#include "frontends/cli/options/device_flags.h"

namespace twinwarp::cli::commands {

struct ReplayFlags {
  DeviceFlags device;
  std::string ulps = "0", absolute = "0", relative = "0";
  std::string format, output;
  bool strict = false, allows_refusals = false;

  // Whether -o names a page, by its extension alone.
  bool writes_page() const;
  // Returns `first`, followed by these options and the device's --report and --timeout.
  std::vector<Option> options_after(std::vector<Option> first);
};

class Replayer {
 public:
  // Throws before any work is done on a usage error, or for an output that is unwritable or among `inputs`.
  Replayer(const ReplayFlags& flags, std::vector<std::string> inputs);

  // Whether a program will parse standard output, so that nothing else may go there.
  bool owns_standard_output() const { return output_.empty() && write_ != formats::as_text; }

  // Replays, writes the reports, and returns the exit status. `subject` and `program_failure` go into the Outcome.
  int run(const std::filesystem::path& capture, Backend backend, std::string subject, std::string program_failure = "",
          const Counting* counting = nullptr) const;

 private:
  Tolerance tolerance_;
  bool is_strict_, allows_refusals_;
  std::string (*write_)(const formats::Outcome&);
  std::string output_;  // Empty for standard output.
  DeviceFlags device_;
};

}  // namespace twinwarp::cli::commands
