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
  RecordOptions filter() const;
};

}  // namespace twinwarp::cli
