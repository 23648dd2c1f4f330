#pragma once

#include <vector>

#include "backend_sim/abi/strand.h"
#include "backend_sim/host/mapping.h"

namespace twinwarp::sim::host {

// A stack for each thread of a block. They are cut from one mapping with no guard pages, of which Linux allows too few,
// so generated code checks Strand::stack_limit.
class Fibers {
 public:
  // `call_bytes` is the stack that generated code may use.
  void reserve(std::uint32_t threads, std::size_t call_bytes);
  // Discards the thread's previous fiber.
  void create(Strand& strand, ThreadEntry entry);
  // Returns when the thread suspends or finishes.
  void resume(Strand& strand);

  // The strand that was resumed last.
  const Strand* running() const { return running_; }

  // Call these on a fiber.
  void suspend();
  [[noreturn]] void finish(Strand& strand);

 private:
  friend struct FiberStart;

  Mapping stacks_;
  std::size_t stack_bytes_ = 0;
  std::vector<void*> contexts_;
  void* scheduler_ = nullptr;
  Strand* running_ = nullptr;
  ThreadEntry entry_ = nullptr;
};

}  // namespace twinwarp::sim::host
