// The checks' process-wide state, since all devices share one address space. Each part has a lock of its own, and none
// is held while a kernel's code runs.
#pragma once

#include <atomic>

#include "backend_sim/check/order/timeline.h"
#include "backend_sim/check/report/sites.h"
#include "backend_sim/check/shadow/objects.h"
#include "backend_sim/check/shadow/pieces.h"

namespace twinwarp::sim::check {

struct Checker {
  // Never destroyed.
  static Checker& get();

  Objects objects;
  Pieces pieces;
  Sites sites;
  Timeline timeline;
  std::atomic<decltype(backend::CheckOptions::script_stack)> script_stack = nullptr;
};

backend::HostStack host_stack();

}  // namespace twinwarp::sim::check
