// A trial: a thread runs host code whose kernels have no PTX, for the sake of its argument checks and allocations.
// Those kernels are skipped, and so is all the work after them. The caller then computes the results another way.
#pragma once

#include "frontends/cuda/shim/call_forwarding.h"

namespace twinwarp::shim {

// frontends/clients/twinwarp_clients/driver.py has the same layout, and sets the fields.
struct Trial {
  bool is_on;
  bool runs_libraries;  // Calls of NVIDIA's libraries are not skipped for their own sake.
  bool has_skipped;
  bool was_ended;  // A call failed, since it needed a result of skipped work.

  // Each returns whether the caller must skip its work.
  bool skip() { return is_on && (has_skipped = true); }
  bool skip_after_others() const { return is_on && has_skipped; }
  // Returns whether the caller must fail.
  bool end() { return skip() && (was_ended = true); }
};

}  // namespace twinwarp::shim

// The calling thread's.
TWINWARP_EXPORT twinwarp::shim::Trial* twinwarp_trial();
