// A simulator that reruns a launch to find out why it differs. It prints nothing, and appears in no report.
#pragma once

#include <chrono>
#include <mutex>

#include "core/replay/replay_memory.h"
#include "ptx/edit/perturb.h"
#include "twinwarp/device.h"

namespace twinwarp::internal::replay {

class TrialDevice {
 public:
  enum class Kind {
    kPerturbed,  // Its modules follow a Perturbation.
    kShaken,     // Like kPerturbed, and it runs threads in another order each time.
    kChecked,
  };

  TrialDevice(Kind kind, RecordedState& state, const DeviceOptions& options, std::vector<backend::Range> addresses);

  ReplayMemory& memory() { return memory_; }

  void note(const capture::ChangesT& changes);
  // Runs from the current state. Throws if the launch is rejected, fails or exceeds `limit`; the device is then
  // unusable.
  void run(const capture::LaunchT& launch, const ptx::Perturbation& perturbation, std::chrono::duration<double> limit);
  std::vector<backend::Finding> take_findings();

 private:
  backend::Module& module(std::uint64_t id);
  std::optional<backend::Variable> find_variable(std::uint64_t module_id, const std::string& symbol);
  std::shared_ptr<backend::Backend> open(const DeviceOptions& options, std::vector<backend::Range> addresses);

  const Kind kind_;
  RecordedState& state_;
  std::mutex findings_mutex_;
  std::vector<backend::Finding> findings_;
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::time_point::max();
  const std::shared_ptr<backend::Backend> backend_;
  const std::unique_ptr<backend::Stream> stream_;
  std::map<std::uint64_t, std::unique_ptr<backend::Module>> modules_;
  ReplayMemory memory_;
};

}  // namespace twinwarp::internal::replay
