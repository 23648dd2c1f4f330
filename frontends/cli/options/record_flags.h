#pragma once

#include "core/report/recording.h"
#include "frontends/cli/options/command.h"

namespace twinwarp::cli {

// The options of every command that records.
struct RecordFlags {
  std::string path;
  std::vector<std::string> kernels;
  std::string launches;

  Option record_option();
  Option kernel_option();
  Option launches_option();
  bool is_filtered() const { return !kernels.empty() || !launches.empty(); }
  RecordOptions filter() const;
  // Adds the capture's path to `taken`, or throws if it is already there.
  void claim(std::vector<std::string>& taken) const;
  // Ends the recording, and warns if it has no launch. Takes and returns a wait status. A failed recording fails the
  // run, even with --allow-refusals.
  int finish(internal::report::RecordingSession& session, int wait_status) const;
};

}  // namespace twinwarp::cli
