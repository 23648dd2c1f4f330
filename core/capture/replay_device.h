// The device that a capture is replayed on.
#pragma once

#include "core/capture/replay_memory.h"
#include "twinwarp/device.h"

namespace twinwarp::internal {

LaunchConfig config_of(const capture::LaunchT& launch);
// Raises the device's limits to those that the launch had.
void raise_limits(backend::Backend& device, const capture::LaunchT& launch);

class ReplayDevice {
 public:
  ReplayDevice(RecordedState& state, const DeviceOptions& options, std::vector<backend::Range> addresses);

  const Device& device() const { return device_; }
  ReplayMemory& memory() { return memory_; }

  void note(const capture::ChangesT& changes);
  // From the state as it is. Returns at once, and throws if the launch is refused.
  void launch(const capture::LaunchT& launch);

 private:
  const Module& module(std::uint64_t id);
  std::optional<backend::Variable> find_variable(std::uint64_t module_id, const std::string& symbol);

  RecordedState& state_;
  const Device device_;
  std::map<std::uint64_t, Module> modules_;
  ReplayMemory memory_;
};

}  // namespace twinwarp::internal
