#include "device/trap.h"

#include <fmt/core.h>
#include <pthread.h>

#include <csignal>

namespace twinwarp::sim {

struct SignalHandler {
  static const SignalHandler& installed() {
    static const SignalHandler handler;
    return handler;
  }

  // A thread_local of a plugin may allocate on its first use, which a handler must not.
  static inline pthread_key_t trap_key;
  static inline struct sigaction previous;

  SignalHandler() {
    pthread_key_create(&trap_key, nullptr);
    struct sigaction action = {};
    action.sa_sigaction = handle;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;  // Not deferred, so that the jump need restore no mask.
    sigaction(SIGSEGV, &action, &previous);
  }

  static Trap* own_trap() { return static_cast<Trap*>(pthread_getspecific(trap_key)); }

  static void handle(int signal, siginfo_t* info, void* context) {
    Trap* trap = own_trap();
    if (trap && trap->is_armed_) {
      trap->hole_ = trap->memory_.address_of(info->si_addr);
      if (trap->hole_) siglongjmp(trap->exit_, 1);
    }

    if (previous.sa_flags & SA_SIGINFO) return previous.sa_sigaction(signal, info, context);
    if (previous.sa_handler != SIG_DFL && previous.sa_handler != SIG_IGN) return previous.sa_handler(signal);
    // A fault happens again on return, now to the default action. A signal that was sent must be sent again.
    sigaction(signal, &previous, nullptr);
    if (info->si_code <= 0) raise(signal);
  }
};

Trap::Trap(const AddressSpace& memory) : memory_(memory), signal_stack_(256 * 1024) {
  SignalHandler::installed();
  const stack_t stack = {.ss_sp = signal_stack_.data(), .ss_size = signal_stack_.size()};
  sigaltstack(&stack, nullptr);
  pthread_setspecific(SignalHandler::trap_key, this);
}

Trap::~Trap() {
  pthread_setspecific(SignalHandler::trap_key, nullptr);
  const stack_t none = {.ss_flags = SS_DISABLE};
  sigaltstack(&none, nullptr);
}

std::optional<Fault> Trap::guard(const std::function<void()>& body) {
  hole_.reset();
  if (sigsetjmp(exit_, 0) == 0) {
    is_armed_ = true;
    body();
    is_armed_ = false;
    return std::nullopt;
  }
  is_armed_ = false;
  if (!hole_) return std::move(fault_);
  return Fault{Code::kIllegalAddress, fmt::format("illegal address {:#x}, which is in no allocation", *hole_)};
}

void Trap::spring(Fault&& fault) {
  Trap* trap = SignalHandler::own_trap();
  trap->fault_ = std::move(fault);
  siglongjmp(trap->exit_, 1);
}

}  // namespace twinwarp::sim
