#pragma once

#include <vector>

#include "backend_sim/abi/strand.h"
#include "backend_sim/device/mapping.h"

namespace twinwarp::sim {

// A stack for each thread of a block. They are cut from one mapping with no guard pages, of which Linux allows too few,
// so generated code checks Strand::stack_limit.
class Fibers {
 public:
  // `call_bytes` is for generated code.
  void reserve(std::uint32_t threads, std::size_t call_bytes);
  // Forgets whatever the thread's fiber was doing.
  void create(Strand& strand, ThreadEntry entry);
  // Returns when the thread suspends or finishes.
  void resume(Strand& strand);

  // From a fiber.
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

}  // namespace twinwarp::sim
