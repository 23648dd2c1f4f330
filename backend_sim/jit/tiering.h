#pragma once

#include <cstdint>
#include "backend_sim/jit/effort.h"
#include "backend_sim/jit/kernel_source.h"
#include "twinwarp/types.h"

namespace twinwarp::sim::jit {

struct Tier {
  Schedule schedule;
  Effort effort;
};

// Chooses a kernel's code for each launch, by its size and the threads launched so far. Not thread-safe.
class Tiering {
 public:
  // `forced` is kAuto unless the user or a device option has chosen the schedule.
  Tiering(const KernelSource& source, Schedule forced);

  // Counts the launch, and returns the tier that it should run on.
  Tier choose(Dim3 grid, Dim3 block);

 private:
  Schedule forced_;
  bool starts_quick_;
  bool starts_on_threads_;
  std::uint64_t launched_threads_ = 0;
};

}  // namespace twinwarp::sim::jit
