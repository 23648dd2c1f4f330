// The device that a capture is replayed on.
#pragma once

#include "core/replay/replay_memory.h"
#include "twinwarp/device.h"

namespace twinwarp::internal::replay {

class ReplayDevice {
 public:
  ReplayDevice(RecordedState& state, const DeviceOptions& options, std::vector<backend::Range> addresses);

  const Device& device() const { return device_; }
  ReplayMemory& memory() { return memory_; }

  void note(const capture::ChangesT& changes);
  // Launches from the current state, without waiting. Throws if the launch is rejected.
  void launch(const capture::LaunchT& launch);

 private:
  const Module& module(std::uint64_t id);
  std::optional<backend::Variable> find_variable(std::uint64_t module_id, const std::string& symbol);

  RecordedState& state_;
  const Device device_;
  std::map<std::uint64_t, Module> modules_;
  ReplayMemory memory_;
};

}  // namespace twinwarp::internal::replay
