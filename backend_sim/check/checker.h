// The checks' process-wide state, since all devices share one address space. Its lock guards `objects`, `sites` and all
// shadows, and a worker holds it while it runs a block. Never take it while holding a lock that a kernel may need.
#pragma once

#include <atomic>
#include <mutex>

#include "backend_sim/check/objects.h"
#include "backend_sim/check/pieces.h"
#include "backend_sim/check/sites.h"
#include "backend_sim/check/timeline.h"

namespace twinwarp::sim::check {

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
  // Marks a new piece as uninitialised, unless work that may use it has started in another stream.
  void unset_piece(Address start, std::uint64_t bytes, std::uint64_t born);

  Objects objects;
  Pieces pieces;
  Sites sites;
  Timeline timeline;
  std::atomic<decltype(backend::CheckOptions::script_stack)> script_stack = nullptr;

 private:
  std::recursive_mutex mutex_;
  std::atomic<unsigned> waiting_ = 0;
};

backend::HostStack host_stack();

}  // namespace twinwarp::sim::check
