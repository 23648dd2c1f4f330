#pragma once

#include "twinwarp/types.h"

namespace twinwarp::sim::jit {

// Quick code computes the same results, is made much sooner, and runs more slowly. On the warp schedule it is bytecode.
// On the thread schedule it is machine code that LLVM has not optimised.
enum class Effort { kQuick, kFull };

struct Tier {
  bool is_bytecode() const { return schedule == Schedule::kWarp && effort == Effort::kQuick; }

  Schedule schedule;
  Effort effort;
  Dim3 block = {};  // Only the warp schedule's machine code depends on it.
};

}  // namespace twinwarp::sim::jit
