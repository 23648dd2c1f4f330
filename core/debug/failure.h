#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/backend_api/backend.h"
#include "twinwarp/bundle.h"

namespace twinwarp::internal {

// The host's side of the variables in which a debug module says that a thread has failed: a FailureRecord, or Numba's.
class FailureWatch {
 public:
  // Null if the module has neither kind.
  static std::unique_ptr<FailureWatch> find(backend::Module& module, const KernelInfo& kernel,
                                            const std::map<int, std::string>& messages);

  // Waits for the launch, and throws KernelError if a thread failed. The module has one record, so launches take turns.
  void launch(backend::Stream& stream, backend::Kernel& kernel, const KernelInfo& info, const LaunchConfig& config,
              Bytes parameters);

 private:
  // Where a part of the record lies on the device. The first is 0 while all is well.
  struct Part {
    Address address;
    std::size_t offset, bytes;
  };

  std::vector<Part> parts_;
  bool is_numba_ = false;
  std::map<int, std::string> messages_;
  std::mutex mutex_;
};

}  // namespace twinwarp::internal
