// What a kernel's instructions are able to do. The checks of a kernel that can do less have less to keep.
#pragma once

#include "backend_sim/layout/kernel_plan.h"

namespace twinwarp::sim::check::instrument {

struct Traits {
  bool orders_some_blocks = false;  // It has a release or an acquire beyond its block.
  bool orders_some_warps = false;   // It has more ways to order its warps than a barrier of them all.
  bool may_signal_host = false;     // It has an access through which it may talk to the host.
  bool observes_global_writes =
      false;  // Its threads may act on the order of their accesses to a word in global memory.
};

Traits traits_of(const ptx::Module& module, const layout::KernelPlan& plan);

}  // namespace twinwarp::sim::check::instrument
