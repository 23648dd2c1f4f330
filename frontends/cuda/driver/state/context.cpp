#include "frontends/cuda/driver/state/context.h"

#include <unistd.h>

#include <bit>
#include <utility>

#include "core/raw/checks.h"
#include "core/raw/program.h"
#include "frontends/cuda/driver/state/exit_wait.h"
#include "frontends/cuda/driver/state/thread_state.h"
#include "twinwarp/error.h"

namespace twinwarp::driver {
namespace {

// What a CUcontext stands for. A primary context's handle outlives a reset, and the Context does not.
class Slot {
 public:
  Slot(CUcontext handle, CUdevice device, unsigned flags, bool is_primary)
      : handle(handle), device(device), is_primary(is_primary), flags(flags) {}

  std::shared_ptr<Context> context() {
    auto live = peek();
    require(live != nullptr, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    return live;
  }

  void retain() {
    const std::lock_guard lock(mutex_);
    if (!context_) context_ = std::make_shared<Context>(device, handle, is_primary);
    ++users_;
  }

  // Returns whether this was the last reference.
  bool release() {
    std::shared_ptr<Context> last;
    const std::lock_guard lock(mutex_);
    require(users_ > 0, CUDA_ERROR_INVALID_CONTEXT);
    if (--users_ == 0) last = std::move(context_);
    return users_ == 0;
  }

  void reset() {
    std::shared_ptr<Context> last;
    const std::lock_guard lock(mutex_);
    last = std::move(context_);
    flags = 0;
  }

  std::shared_ptr<Context> peek() {
    const std::lock_guard lock(mutex_);
    return context_;
  }

  const CUcontext handle;
  const CUdevice device;
  const bool is_primary;
  std::atomic<unsigned> flags;

 private:
  std::mutex mutex_;
  int users_ = 0;
  std::shared_ptr<Context> context_;
};

// These are never destroyed: a program's static destructors still call CUDA.
auto& slots() {
  static auto& all = *new Handles<CUcontext, Slot, CUDA_ERROR_INVALID_CONTEXT>;
  return all;
}

CUcontext add_slot(CUdevice device, unsigned flags, bool is_primary) {
  const auto handle = reinterpret_cast<CUcontext>(next_handle());
  slots().add_as(handle, handle, device, flags, is_primary);
  return handle;
}

CUcontext primary_handle(CUdevice device) {
  platform()->limits(device);
  static const auto& handles = *[] {
    auto* made = new std::vector<CUcontext>;
    for (CUdevice i = 0; std::cmp_less(i, platform()->devices.size()); ++i) made->push_back(add_slot(i, 0, true));
    return made;
  }();
  return handles[device];
}

std::shared_ptr<Slot> primary(CUdevice device) { return slots().at(primary_handle(device)); }

// The devices on which a context has ended with a fault. As on a GPU, only a new process can use one again.
std::atomic<std::uint64_t> lost_devices = 0;

std::atomic<pid_t> first_checked_process = 0;

std::uint64_t bit_of(CUdevice device) { return std::uint64_t{1} << device % 64; }

Device open_device(CUdevice ordinal, bool is_primary) {
  require((lost_devices & bit_of(ordinal)) == 0, CUDA_ERROR_DEVICE_UNAVAILABLE);
  try {
    return internal::raw::open_context(platform()->backend, ordinal, is_primary);
  } catch (const Error& error) {
    if (is_simulating()) refuse(error);
    throw;
  }
}

unsigned checked_flags(unsigned flags) {
  require((flags & ~CU_CTX_FLAGS_MASK) == 0 && std::popcount(flags & CU_CTX_SCHED_MASK) <= 1);
  return flags;
}

// The top of the context stack is kept apart, with no destructor, so that it is still valid in exit handlers.
thread_local CUcontext current = nullptr;
struct BelowCurrent : std::vector<CUcontext> {};

std::shared_ptr<Slot> slot_or_current(CUcontext handle) {
  platform();
  return slots().at(handle != nullptr ? handle : current);
}

void push(CUcontext handle) {
  if (current != nullptr) thread_state<BelowCurrent>().push_back(current);
  current = handle;
}

CUcontext pop() {
  auto& below_current = thread_state<BelowCurrent>();
  const CUcontext popped = std::exchange(current, below_current.empty() ? nullptr : below_current.back());
  if (current != nullptr) below_current.pop_back();
  return popped;
}

}  // namespace

Context::Context(CUdevice ordinal, CUcontext handle, bool is_primary)
    : ordinal(ordinal), handle(handle), device(open_device(ordinal, is_primary)) {
  pid_t none = 0;
  if (internal::raw::is_checking(device)) first_checked_process.compare_exchange_strong(none, getpid());
  if (is_simulating()) finish_at_exit_if_counting();
}

// Synchronising flushes the kernels' printf output, and prints the cause of a fault that the program never saw.
Context::~Context() {
  if (is_fault(guarded([this] { device.synchronize(); }))) lost_devices |= bit_of(ordinal);
  internal::raw::close_context(device);
}

unsigned flags_of(const Context& context) { return slots().at(context.handle)->flags; }

std::shared_ptr<Context> context_of(CUcontext handle) { return slot_or_current(handle)->context(); }

std::vector<std::shared_ptr<Context>> live_contexts() {
  std::vector<std::shared_ptr<Context>> live;
  for (const auto& slot : slots().all()) {
    if (auto context = slot->peek()) live.push_back(std::move(context));
  }
  return live;
}

std::shared_ptr<Context> primary_context(CUdevice device) {
  const auto slot = primary(device);
  if (!slot->peek()) slot->retain();
  return slot->context();
}

std::shared_ptr<Context> current_context() { return slot_or_current(nullptr)->context(); }

std::shared_ptr<Context> healthy_context() {
  auto context = current_context();
  if (has_seen_fault()) context->device.legacy_stream().idle();
  return context;
}

std::shared_ptr<Context> alive(const std::weak_ptr<Context>& context) {
  auto locked = context.lock();
  require(locked != nullptr, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return locked;
}

pid_t checked_process() { return first_checked_process; }

}  // namespace twinwarp::driver

using namespace twinwarp::driver;

CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice device) {
  return guarded([&] {
    out(handle) = primary_handle(device);
    primary(device)->retain();
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return guarded([&] { primary(device)->release(); });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return guarded([&] { primary(device)->reset(); });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return guarded([&] {
    require((flags & CU_CTX_MAP_HOST) == 0);  // A primary context always has this flag.
    primary(device)->flags = checked_flags(flags);
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return guarded([&] {
    out(flags) = primary(device)->flags;
    out(active) = primary(device)->peek() ? 1 : 0;
  });
}

CUresult cuCtxCreate(CUcontext* handle, CUctxCreateParams* parameters, unsigned flags, CUdevice device) {
  return guarded([&] {
    platform()->limits(device);
    require(handle != nullptr);
    if (parameters != nullptr && (parameters->execAffinityParams != nullptr || parameters->cigParams != nullptr)) {
      refuse("a context with execution affinity or CUDA in Graphics (CIG) parameters");
    }
    *handle = add_slot(device, checked_flags(flags), false);
    slots().at(*handle)->retain();
    push(*handle);
  });
}

CUresult cuCtxDestroy(CUcontext handle) {
  return guarded([&] {
    require(handle != nullptr);
    require(!slot_or_current(handle)->is_primary, CUDA_ERROR_INVALID_CONTEXT);
    // The slot stays, since other threads may still have it as their current one.
    require(slots().at(handle)->peek() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
    slots().at(handle)->reset();
    if (handle == current) pop();
  });
}

CUresult cuCtxAttach(CUcontext* handle, unsigned flags) {
  return in_context([&](Context& context) {
    require(flags == 0);
    out(handle) = context.handle;
    slots().at(context.handle)->retain();
  });
}

CUresult cuCtxDetach(CUcontext handle) {
  return guarded([&] {
    require(handle != nullptr && handle == current, CUDA_ERROR_INVALID_CONTEXT);
    if (slots().at(handle)->release()) pop();
  });
}

CUresult cuCtxGetCurrent(CUcontext* handle) {
  return guarded([&](const Platform&) { out(handle) = current; }, platform);
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return guarded([&] {
    platform();
    if (handle == nullptr) {
      pop();
      return;
    }
    slots().at(handle);
    current = handle;
  });
}

CUresult cuCtxPushCurrent(CUcontext handle) {
  return guarded([&] {
    require(handle != nullptr);
    slot_or_current(handle);
    push(handle);
  });
}

CUresult cuCtxPopCurrent(CUcontext* handle) {
  return guarded([&] {
    platform();
    const CUcontext popped = pop();
    require(popped != nullptr, CUDA_ERROR_INVALID_CONTEXT);
    if (handle != nullptr) *handle = popped;
  });
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext handle) {
  return guarded([&] { out(device) = slot_or_current(handle)->device; });
}

CUresult cuCtxGetDevice(CUdevice* device) { return cuCtxGetDevice_v2(device, nullptr); }

CUresult cuCtxGetFlags(unsigned* flags) {
  return guarded([&] {
    const auto slot = slot_or_current(nullptr);
    out(flags) = slot->flags | (slot->is_primary ? CU_CTX_MAP_HOST : 0);
  });
}

CUresult cuCtxSetFlags(unsigned flags) {
  return guarded([&] { slot_or_current(nullptr)->flags = checked_flags(flags); });
}

CUresult cuCtxGetApiVersion(CUcontext handle, unsigned* version) {
  return guarded([&] {
    slot_or_current(handle);
    out(version) = 3020;  // CUDA 3.2, which introduced 64-bit addresses.
  });
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  return guarded([&] { out(id) = slot_or_current(handle)->context()->id; });
}
