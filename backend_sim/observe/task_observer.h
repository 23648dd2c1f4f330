#pragma once

#include "core/backend_api/host_task.h"
#include "twinwarp/error.h"

namespace twinwarp::sim::observe {

// Watches one run of a host task, on the task's thread.
class TaskObserver {
 public:
  virtual ~TaskObserver() = default;
  // Comes before the simulator validates the use.
  virtual void on_use(const backend::MemoryUse& /*use*/) {}
  // A timeout comes from another thread.
  virtual void on_fault(const Error& /*error*/) {}
};

}  // namespace twinwarp::sim::observe
