// Coverage and the profile, for each command that runs kernels.
#pragma once

#include <optional>

#include "core/report/counting.h"
#include "frontends/cli/formats/baseline.h"
#include "frontends/cli/options/device_flags.h"

namespace twinwarp::cli::commands {

struct CountingFlags {
  std::string coverage;
  bool profile = false;
  std::string page, baseline, max_growth;

  Option page_option();
  // Returns `first`, followed by every option here except the page's.
  std::vector<Option> options_after(std::vector<Option> first);
};

class Counting {
 public:
  // Starts counting, if the flags ask for it. That chooses the simulator, so DeviceFlags::apply comes later.
  Counting(CountingFlags flags, const DeviceFlags& device);

  bool is_on() const { return session_.has_value(); }
  // Refuses an output that cannot be written or is among `taken`, to which it adds its own files.
  void claim(std::vector<std::string>& taken) const;
  // Sources are also looked for beside this file.
  void add_input(const std::filesystem::path& file);
  // Adds the profile to the report, writes the files and prints the rest. Returns whether the baseline fails the
  // command.
  bool publish(internal::report::Report& report, std::string_view subject) const;

 private:
  CountingFlags flags_;
  double max_percent_ = 0;
  std::optional<formats::Baseline> baseline_;
  std::optional<internal::report::CountingSession> session_;
};

}  // namespace twinwarp::cli::commands
