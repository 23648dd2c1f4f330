#pragma once

#include "command.h"
#include "twinwarp/capture.h"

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
};

}  // namespace twinwarp::cli
