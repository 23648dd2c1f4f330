// Line, function and branch coverage of device code, on the simulator.
#pragma once

#include <filesystem>
#include <memory>

#include "twinwarp/export.h"

namespace twinwarp {

namespace internal::coverage {
struct CoverageState;
}

// Counts the kernels of every device that is opened while it lives, in this process and in those that it starts. So
// make it before the first device. Such a device is the simulator, and asking for a GPU is an error.
//
//   twinwarp::Coverage coverage("kernels.info");
//   const auto device = twinwarp::Device::open();
class TWINWARP_API Coverage {
 public:
  // Throws if the file cannot be written. It sets an environment variable, so no other thread may be reading one.
  explicit Coverage(const std::filesystem::path& path);
  Coverage(const Coverage&) = delete;
  Coverage& operator=(const Coverage&) = delete;
  // Calls `finish`, and prints its error.
  ~Coverage();

  // Writes LCOV, with all that has run so far: it does not wait for any device. Code that it has to leave out is named
  // on standard error.
  void finish();

 private:
  std::unique_ptr<internal::coverage::CoverageState> state_;
};

}  // namespace twinwarp
