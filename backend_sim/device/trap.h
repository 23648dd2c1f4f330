// Leaving generated code when a kernel faults. It has no unwind tables, so a fault is a long jump.
#pragma once

#include <csetjmp>
#include <functional>
#include <optional>
#include <string>

#include "device/address_space.h"

namespace twinwarp::sim {

struct Fault {
  Code code = Code::kUnknown;
  std::string cause;
  std::optional<std::uint32_t> thread;  // In the block.
};

// One for each worker, made on its thread. It takes that thread's accesses to holes in device memory; every other
// signal goes to the handler that was there before.
class Trap {
 public:
  explicit Trap(const AddressSpace& memory);
  ~Trap();
  Trap(const Trap&) = delete;
  Trap& operator=(const Trap&) = delete;

  // If `body` faults, its frames are dropped with no destructor run.
  std::optional<Fault> guard(const std::function<void()>& body);

  // From inside a guard.
  [[noreturn]] static void spring(Fault&& fault);

 private:
  friend struct SignalHandler;

  const AddressSpace& memory_;
  Mapping signal_stack_;
  sigjmp_buf exit_;
  bool is_armed_ = false;
  Fault fault_;
  std::optional<Address> hole_;
};

}  // namespace twinwarp::sim
