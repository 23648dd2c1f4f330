#pragma once

#include <map>
#include <mutex>
#include <string>

#include "backend/backend.h"
#include "twinwarp/bundle.h"

namespace twinwarp::internal {

// The host's side of a debug module's FailureRecord.
class FailureWatch {
 public:
  FailureWatch(Address record, std::map<int, std::string> messages) : record_(record), messages_(std::move(messages)) {}

  // Waits for the launch, and throws KernelError if a thread failed. The module has one record, so launches take turns.
  void launch(backend::Stream& stream, backend::Kernel& kernel, const KernelInfo& info, const LaunchConfig& config,
              Bytes parameters);

 private:
  Address record_;
  std::map<int, std::string> messages_;
  std::mutex mutex_;
};

}  // namespace twinwarp::internal
