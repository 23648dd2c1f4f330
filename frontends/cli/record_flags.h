#pragma once

#include "core/report/recording.h"
#include "frontends/cli/command.h"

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
  // Refuses a path that is among `taken`, and else adds it.
  void claim(std::vector<std::string>& taken) const;
  // Ends the recording of a program, and says so if it has no launch. Takes and gives a status as waitpid's: a
  // recording that has failed fails a program that has not, even where refusals are allowed.
  int finish(internal::RecordingSession& session, int wait_status) const;
};

}  // namespace twinwarp::cli
