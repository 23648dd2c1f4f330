// Leaves generated code when a kernel faults. That code has no unwind tables, so a fault is a long jump.
#pragma once

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <csetjmp>
#include <functional>
#include <optional>

#include "backend_sim/abi/fault.h"
#include "backend_sim/host/mapping.h"
#include "backend_sim/host/signals.h"

namespace twinwarp::sim::host {

// Each worker has one. It catches that thread's SIGSEGV on unmapped device memory, and chains every other signal to the
// previous handler.
class Trap {
 public:
  // Maps a faulting host pointer to its device address, if it has one. The signal handler calls it.
  using AddressOf = std::function<std::optional<Address>(const void*)>;

  explicit Trap(AddressOf address_of);
  // Call this on the worker's thread, which must later destroy the Trap.
  void take_thread();
  ~Trap();
  Trap(const Trap&) = delete;
  Trap& operator=(const Trap&) = delete;

  // If `body` faults, its frames are dropped with no destructor run.
  std::optional<Fault> guard(const std::function<void()>& body, const std::atomic<bool>& may_interrupt);

  // Without frame pointers in the generated code, a fault's call stack has only one address.
  void expect_frame_pointers(bool are_kept) { has_frame_pointers_ = are_kept; }

  // The handler also serves write trackers, on every thread.
  static void install_handler();

  // Call this only inside a guard.
  [[noreturn]] static void raise(Fault&& fault);

  // Raises a kInterrupt fault on that thread, if its guard allows it and it is in generated code, which holds no lock
  // and owns nothing. Otherwise the signal is ignored.
  static void interrupt(pthread_t thread);
  static constexpr std::chrono::microseconds kInterruptPeriod{100};  // How often to repeat the signal.

 private:
  friend struct SignalHandler;

  AddressOf address_of_;
  Mapping signal_stack_;
  sigjmp_buf exit_;
  bool is_armed_ = false, has_frame_pointers_ = false;
  const std::atomic<bool>* may_interrupt_ = nullptr;
  Fault fault_;
  std::optional<Address> hole_;
};

}  // namespace twinwarp::sim::host
