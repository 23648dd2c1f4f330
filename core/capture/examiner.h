// Finds out why a launch differs, by running it again on simulators of its own: with errors in its sums, in other
// orders, and with checks.
#pragma once

#include <array>
#include <random>

#include "core/capture/samples.h"
#include "core/capture/trial_device.h"

namespace twinwarp::internal {

inline bool may_depend_on_order(const ptx::Behaviour& kernel) { return kernel.has_atomics || kernel.reads_clock; }

class Examiner {
 public:
  // Of the launch that comes next in the state.
  struct Case {
    const capture::LaunchT& launch;
    const ptx::Behaviour& behaviour;
    const PageWrites& writes;
    std::chrono::duration<double> time_limit;  // A trial that takes longer is stuck.
  };

  // With `has_room` false, it keeps no device open, and has only one at a time.
  Examiner(RecordedState& state, DeviceOptions options, std::vector<backend::Range> addresses, bool has_room);

  // It must hear of all that is applied to the state.
  void note(const capture::ChangesT& changes);
  void note(const PageWrites& writes);

  // For an outcome that is kDifferent, with the replay's pages in `samples`. It changes the verdict, or narrows the
  // differences to those that no order explains and names any race.
  void examine(const Case& subject, Samples& samples, ReplayedLaunch& outcome);

 private:
  struct KernelHistory {
    std::string race;
    std::set<std::array<std::uint32_t, 3>> checked_blocks;  // By their shape.
    unsigned failures = 0;
    bool minds_its_place = false;  // It failed when its blocks or warps were moved.
  };

  // Each gives the differences that are left.
  std::vector<Difference> try_rounding(const Case& subject, Samples& samples);
  std::vector<Difference> try_orders(const Case& subject, Samples& samples, KernelHistory& history);
  std::string find_race(const Case& subject);

  // False if it failed.
  bool run_trial(TrialDevice::Kind kind, const Case& subject, const ptx::Perturbation& perturbation, Samples& samples);
  TrialDevice& device(TrialDevice::Kind kind);

  RecordedState& state_;
  const DeviceOptions options_;
  const std::vector<backend::Range> addresses_;
  const bool has_room_;
  std::map<TrialDevice::Kind, TrialDevice> devices_;
  std::map<std::pair<std::uint64_t, std::string>, KernelHistory> kernels_;
  std::mt19937_64 random_;
  std::string trouble_;  // Why the last trial of this launch failed.
};

}  // namespace twinwarp::internal
