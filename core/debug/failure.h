#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/backend_api/backend.h"
#include "twinwarp/bundle.h"

namespace twinwarp::internal::debug {

// Reads the variables through which a debug module reports a failed thread: a FailureRecord, or Numba's.
class FailureWatch {
 public:
  // Returns null if the module has neither kind.
  static std::unique_ptr<FailureWatch> find(backend::Module& module, const KernelInfo& kernel,
                                            const std::map<int, std::string>& messages);

  // Launches and waits, and throws KernelError if a thread failed. The module has one record, so launches are
  // serialised.
  void launch(backend::Stream& stream, backend::Kernel& kernel, const KernelInfo& info, const LaunchConfig& config,
              Bytes parameters);

 private:
  // The device address of one part of the record. The first part is 0 unless a thread has failed.
  struct Part {
    Address address;
    std::size_t offset, bytes;
  };

  std::vector<Part> parts_;
  bool is_numba_ = false;
  std::map<int, std::string> messages_;
  std::mutex mutex_;
};

}  // namespace twinwarp::internal::debug
