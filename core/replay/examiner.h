// Finds out why a launch differs, by running it again on simulators of its own: with errors in its sums, in other
// orders, and with checks.
#pragma once

#include <array>
#include <random>

#include "core/compare/samples.h"
#include "core/replay/trial_device.h"

namespace twinwarp::internal::replay {

inline bool may_depend_on_order(const ptx::Behaviour& kernel) { return kernel.has_atomics || kernel.reads_clock; }

class Examiner {
 public:
  // Describes the next launch of the recorded state.
  struct Case {
    const capture::LaunchT& launch;
    const ptx::Behaviour& behaviour;
    const PageWrites& writes;
    std::chrono::duration<double> time_limit;  // A trial that takes longer is stuck.
  };

  // Without `has_spare_memory`, only one trial device is open at a time, and none between launches.
  Examiner(RecordedState& state, DeviceOptions options, std::vector<backend::Range> addresses, bool has_spare_memory);

  // Call these for every change to the recorded state.
  void note(const capture::ChangesT& changes);
  void note(const PageWrites& writes);

  // Examines a kDifferent outcome, whose replayed pages are in `samples`. It changes the verdict, or narrows the
  // differences to those that no order explains and names any race.
  void examine(const Case& subject, compare::Samples& samples, ReplayedLaunch& outcome);

 private:
  struct KernelHistory {
    std::string race;
    std::set<std::array<std::uint32_t, 3>> checked_blocks;  // By their shape.
    unsigned failures = 0;
    bool depends_on_position = false;  // The kernel failed when its blocks or warps were moved.
  };

  // Each returns the differences that remain unexplained.
  std::vector<Difference> try_rounding(const Case& subject, compare::Samples& samples);
  std::vector<Difference> try_orders(const Case& subject, compare::Samples& samples, KernelHistory& history);
  std::string find_race(const Case& subject);

  // Returns false if the trial failed.
  bool run_trial(TrialDevice::Kind kind, const Case& subject, const ptx::Perturbation& perturbation,
                 compare::Samples& samples);
  TrialDevice& device(TrialDevice::Kind kind);

  RecordedState& state_;
  const DeviceOptions options_;
  const std::vector<backend::Range> addresses_;
  const bool has_spare_memory_;
  std::map<TrialDevice::Kind, TrialDevice> devices_;
  std::map<std::pair<std::uint64_t, std::string>, KernelHistory> kernels_;
  std::mt19937_64 random_;
  std::string trial_error_;  // Why the last trial of this launch failed.
};

}  // namespace twinwarp::internal::replay
