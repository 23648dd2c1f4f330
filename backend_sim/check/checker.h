// What the checked devices of a process have in common, as they have their addresses.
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
  // Null until `get` is called, as a checked device does.
  static Checker* if_in_use() { return in_use; }

  void lock();
  void unlock() { mutex_.unlock(); }
  // For a worker between two blocks, since a mutex is not fair.
  void let_others_in();

  void add_object(Address start, std::uint64_t bytes, Object::Kind kind);
  void free_object(Address start);
  // Something that no task stands for has written these bytes.
  void set_bytes(Address start, std::uint64_t bytes);

  Objects objects;
  Sites sites;
  Timeline timeline;

 private:
  static inline std::atomic<Checker*> in_use = nullptr;

  std::recursive_mutex mutex_;
  std::atomic<unsigned> waiting_ = 0;
};

}  // namespace twinwarp::sim::check
