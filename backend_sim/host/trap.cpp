#include "backend_sim/host/trap.h"

#include <fmt/core.h>
#include <link.h>
#include <pthread.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <span>
#include <utility>

#include "backend_sim/host/page_guards.h"
#include "backend_sim/host/write_tracker.h"
#include "backend_sim/x86/signal_context.h"

// Our libcuda defines this. A `dlsym` would need the dynamic loader's lock.
extern "C" [[gnu::weak, gnu::visibility("default")]] void twinwarp_chain_segv_to(struct sigaction* action);

// Our gdb extension has breakpoints in these, so that only the program's own SIGSEGV stops it. Their bodies differ, so
// that no linker merges them.
extern "C" [[gnu::noinline, gnu::visibility("default")]] void twinwarp_debugger_on_handler_installed() { asm("nop"); }
extern "C" [[gnu::noinline, gnu::visibility("default")]] void twinwarp_debugger_on_program_fault() { asm("nop; nop"); }
extern "C" [[gnu::noinline, gnu::visibility("default")]] void twinwarp_debugger_on_handled_fault() {
  asm("nop; nop; nop");
}

namespace twinwarp::sim::host {

namespace {

// It takes no lock, so it is safe in any signal handler, but it is missing before glibc 2.35.
const auto kFindObject = reinterpret_cast<int (*)(void*, void*)>(dlsym(RTLD_DEFAULT, "_dl_find_object"));

int holds_code(dl_phdr_info* file, std::size_t /*size*/, void* code) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(code) - file->dlpi_addr;
  return static_cast<int>(std::ranges::any_of(std::span(file->dlpi_phdr, file->dlpi_phnum), [&](const auto& segment) {
    return segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_memsz;
  }));
}

// Generated code is the only code that lies in no loaded file.
bool is_generated(void* code) {
  if (kFindObject == nullptr) return dl_iterate_phdr(holds_code, code) == 0;
  std::array<std::uintptr_t, 32> file;  // Room for a `struct dl_find_object`.
  return kFindObject(code, file.data()) != 0;
}

// The unwinder can walk our own frames and a signal frame, up to the first frame of generated code.
CallStack find_call_stack(bool has_frame_pointers) {
  struct Innermost {
    const void* code = nullptr;
    const cpu::FrameRecord* frame = nullptr;
  } innermost;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* found) {
        int is_at_signal = 0;
        auto* next = reinterpret_cast<std::byte*>(_Unwind_GetIPInfo(frame, &is_at_signal));
        if (next == nullptr || !is_generated(next)) return _URC_NO_REASON;
        *static_cast<Innermost*>(found) = {
            is_at_signal != 0 ? next : next - 1,
            reinterpret_cast<cpu::FrameRecord*>(_Unwind_GetGR(frame, cpu::kFramePointerRegister))};
        return _URC_NORMAL_STOP;
      },
      &innermost);
  CallStack stack = {innermost.code};
  const cpu::FrameRecord* frame = has_frame_pointers ? innermost.frame : nullptr;
  for (std::size_t depth = 1; frame != nullptr && depth < stack.size() && is_generated(frame->return_address);
       ++depth) {
    stack[depth] = frame->return_address - 1;
    frame = frame->caller;
  }
  return stack;
}

}  // namespace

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
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;  // So that the long jump need not restore the mask.
    sigaction(SIGSEGV, &action, &previous);
    chain_to(&previous);
    twinwarp_debugger_on_handler_installed();
  }

  // Under `twinwarp run`, a handler that the program installs later is stored in `action`, and is chained after ours.
  static void chain_to(struct sigaction* action) {
    if (twinwarp_chain_segv_to != nullptr) twinwarp_chain_segv_to(action);
  }

  // Calls the previous handler as Linux would have.
  static void call_previous(int signal, siginfo_t* info, void* context) {
    struct sigaction action = previous;
    if (action.sa_flags & SA_RESETHAND) previous = {};
    if (!(action.sa_flags & SA_NODEFER)) sigaddset(&action.sa_mask, signal);
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, nullptr);
    action.sa_flags& SA_SIGINFO ? action.sa_sigaction(signal, info, context) : action.sa_handler(signal);
  }

  static Trap* own_trap() { return static_cast<Trap*>(pthread_getspecific(trap_key)); }

  [[noreturn]] static void leave_with_stack(Trap& trap) {
    trap.is_armed_ = false;  // An interrupt must not wait for the loader's lock while the unwinder is taking it.
    trap.fault_.stack = find_call_stack(trap.has_frame_pointers_);
    siglongjmp(trap.exit_, 1);
  }

  static void handle(int signal, siginfo_t* info, void* context) {
    if (info->si_code == SEGV_ACCERR && WriteTracker::absorb_fault(info->si_addr)) return;
    Trap* trap = own_trap();
    if (trap && trap->is_armed_) {
      trap->hole_ = trap->address_of_(info->si_addr);
      if (trap->hole_) leave_with_stack(*trap);
    }
    if (info->si_code == SEGV_ACCERR && PageGuards::absorb_fault(info->si_addr, context)) return;

    if (previous.sa_handler != SIG_DFL && previous.sa_handler != SIG_IGN) {
      twinwarp_debugger_on_handled_fault();
      return call_previous(signal, info, context);
    }
    const bool was_sent = info->si_code <= 0;
    if (was_sent && previous.sa_handler == SIG_IGN) return;
    // A fault happens again on return, now to the default action. A signal that was sent must be sent again.
    twinwarp_debugger_on_program_fault();
    chain_to(nullptr);
    sigaction(signal, &previous, nullptr);
    if (was_sent) ::raise(signal);
  }

  static void handle_interrupt(int /*signal*/, siginfo_t* /*info*/, void* context) {
    Trap* trap = own_trap();
    if (!trap || !trap->is_armed_ || !*trap->may_interrupt_) return;
    if (!is_generated(cpu::program_counter(context))) return;
    trap->fault_.kind = FaultKind::kInterrupt;
    siglongjmp(trap->exit_, 1);
  }
};

void Trap::install_handler() { SignalHandler::installed(); }

Trap::Trap(AddressOf address_of) : address_of_(std::move(address_of)), signal_stack_(256 * 1024) { install_handler(); }

void Trap::take_thread() {
  const stack_t stack = {.ss_sp = signal_stack_.data(), .ss_size = signal_stack_.size()};
  sigaltstack(&stack, nullptr);
  pthread_setspecific(SignalHandler::trap_key, this);
}

Trap::~Trap() {
  if (SignalHandler::own_trap() != this) return;
  pthread_setspecific(SignalHandler::trap_key, nullptr);
  const stack_t none = {.ss_flags = SS_DISABLE};
  sigaltstack(&none, nullptr);
}

std::optional<Fault> Trap::guard(const std::function<void()>& body, const std::atomic<bool>& may_interrupt) {
  hole_.reset();
  may_interrupt_ = &may_interrupt;
  if (sigsetjmp(exit_, 0) == 0) {
    is_armed_ = true;
    body();
    is_armed_ = false;
    return std::nullopt;
  }
  is_armed_ = false;
  if (hole_) {
    fault_.code = Code::kIllegalAddress;
    fault_.kind = FaultKind::kIllegalAddress;
    fault_.cause = fmt::format("illegal address {:#x}, which is outside every allocation", *hole_);
  }
  return std::exchange(fault_, {});
}

void Trap::interrupt(pthread_t thread) {
  install_handler();
  struct sigaction action = {};
  action.sa_sigaction = SignalHandler::handle_interrupt;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  sigaction(kInterruptSignal, &action, nullptr);
  pthread_kill(thread, kInterruptSignal);
}

void Trap::raise(Fault&& fault) {
  Trap* trap = SignalHandler::own_trap();
  trap->fault_ = std::move(fault);
  SignalHandler::leave_with_stack(*trap);
}

}  // namespace twinwarp::sim::host
