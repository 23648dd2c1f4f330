// Leaving generated code when a kernel faults. It has no unwind tables, so a fault is a long jump.
#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csetjmp>
#include <csignal>
#include <functional>
#include <optional>
#include <string>

#include "backend_sim/device/address_space.h"

namespace twinwarp::sim {

// Addresses in generated code, the innermost first. Those that are left over are null.
using CallStack = std::array<const void*, 16>;

struct Fault {
  Code code = Code::kUnknown;
  std::string cause;
  std::optional<std::uint32_t> thread;  // In the block.
  std::string_view kind = {};           // Of the finding, where the code does not tell it.
  std::string_view remedy = {};         // The same.
  CallStack stack = {};
};

// For each of the simulator's threads: the program's signals belong on its own.
void block_asynchronous_signals();

// One for each worker. It takes that thread's accesses to holes in device memory; every other
// signal goes to the handler that was there before.
class Trap {
 public:
  explicit Trap(const AddressSpace& memory);
  // On the worker's thread, which must then be the one to destroy it.
  void take_thread();
  ~Trap();
  Trap(const Trap&) = delete;
  Trap& operator=(const Trap&) = delete;

  // If `body` faults, its frames are dropped with no destructor run. An interrupt is a fault with no cause.
  std::optional<Fault> guard(const std::function<void()>& body, const std::atomic<bool>& may_interrupt);

  // Whether the generated code of the next guards keeps them. If not, a fault's stack has only one address.
  void expect_frame_pointers(bool are_kept) { has_frame_pointers_ = are_kept; }

  // The handler also serves write trackers, on every thread.
  static void install_handler();

  // From inside a guard.
  [[noreturn]] static void spring(Fault&& fault);

  // Springs that thread's trap if its guard allows it, and it is in generated code, which holds no lock and owns
  // nothing. Else it does nothing.
  static void interrupt(pthread_t thread);
  static constexpr int kInterruptSignal = SIGSTKFLT;                 // Linux never raises it.
  static constexpr std::chrono::microseconds kInterruptPeriod{100};  // So it is sent again and again.

 private:
  friend struct SignalHandler;

  const AddressSpace& memory_;
  Mapping signal_stack_;
  sigjmp_buf exit_;
  bool is_armed_ = false, has_frame_pointers_ = false;
  const std::atomic<bool>* may_interrupt_ = nullptr;
  Fault fault_;
  std::optional<Address> hole_;
};

}  // namespace twinwarp::sim
