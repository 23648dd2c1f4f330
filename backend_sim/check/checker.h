// The checks' process-wide state, since all devices share one address space. Its lock guards `objects`, `sites` and all
// shadows, and a worker holds it while it runs a block. Never take it while holding a lock that a kernel may need.
#pragma once

#include <atomic>
#include <mutex>

#include "backend_sim/check/objects.h"
#include "backend_sim/check/sites.h"
#include "backend_sim/check/timeline.h"

namespace twinwarp::sim::check {

// Its lock is for `objects`, `sites` and all shadows, and a worker holds it while it runs a block. Whoever holds a lock
// that a kernel may need must not take it.
class Checker {
 public:
  // Never destroyed.
  static Checker& get();

  void lock();
  void unlock() { mutex_.unlock(); }
  // A worker calls this between blocks, since a mutex is not fair.
  void yield_lock();

  void add_object(Address start, std::uint64_t bytes, memory::Visibility visibility);
  void free_object(Address start);
  // Marks bytes as initialised, for a write that is not a task.
  void set_bytes(Address start, std::uint64_t bytes);

  Objects objects;
  Sites sites;
  Timeline timeline;

 private:
  std::recursive_mutex mutex_;
  std::atomic<unsigned> waiting_ = 0;
};

}  // namespace twinwarp::sim::check
