#pragma once

#include <functional>
#include <memory>

#include "twinwarp/capture.h"

namespace twinwarp::internal {

struct KernelState;

// Writes one device's launches to a capture. Its caller holds the device's recording lock.
class Recorder {
 public:
  // It adds to a file that has been started.
  Recorder(DeviceState& device, const std::filesystem::path& path, RecordOptions options);
  ~Recorder();

  // Calls `launch`, and if the options choose it, records it.
  void launch(const KernelState& kernel, const LaunchConfig& config, Bytes arguments,
              const std::function<void()>& launch);

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Null unless record_every_device has set the environment.
std::unique_ptr<Recorder> recorder_from_environment(DeviceState& device);

}  // namespace twinwarp::internal
