#include "context.h"

#include <utility>

#include "twinwarp/internal/raw.h"

namespace twinwarp::driver {
namespace {

// What a CUcontext stands for. A primary context's handle outlives a reset, and the Context does not.
class Slot {
 public:
  Slot(CUdevice device, unsigned flags, bool is_primary) : device(device), is_primary(is_primary), flags(flags) {}

  std::shared_ptr<Context> context() {
    const std::lock_guard lock(mutex_);
    require(users_ > 0, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    if (!context_) context_ = std::make_shared<Context>(device);
    return context_;
  }

  void retain() {
    const std::lock_guard lock(mutex_);
    ++users_;
  }

  void release() {
    std::shared_ptr<Context> last;
    const std::lock_guard lock(mutex_);
    require(users_ > 0, CUDA_ERROR_INVALID_CONTEXT);
    if (--users_ == 0) last = std::move(context_);
  }

  void reset() {
    std::shared_ptr<Context> last;
    const std::lock_guard lock(mutex_);
    last = std::move(context_);
  }

  bool active() {
    const std::lock_guard lock(mutex_);
    return context_ != nullptr;
  }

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

CUcontext primary_handle(CUdevice device) {
  platform()->limits(device);
  static const auto& handles = *[] {
    auto* made = new std::vector<CUcontext>;
    for (CUdevice i = 0; std::cmp_less(i, platform()->devices.size()); ++i) made->push_back(slots().add(i, 0, true));
    return made;
  }();
  return handles[device];
}

std::shared_ptr<Slot> primary(CUdevice device) { return slots().at(primary_handle(device)); }

// The top of the stack is apart, and has no destructor, so that it is still there when exit handlers run.
thread_local CUcontext current = nullptr;
thread_local std::vector<CUcontext> below_current;

std::shared_ptr<Slot> slot_or_current(CUcontext handle) {
  platform();
  return slots().at(handle != nullptr ? handle : current);
}

void push(CUcontext handle) {
  if (current != nullptr) below_current.push_back(current);
  current = handle;
}

CUcontext pop() {
  const CUcontext popped = std::exchange(current, below_current.empty() ? nullptr : below_current.back());
  if (current != nullptr) below_current.pop_back();
  return popped;
}

}  // namespace

Context::Context(CUdevice ordinal)
    : ordinal(ordinal), device(Device::open({.backend = platform()->backend, .ordinal = ordinal})) {
  streams.add_as(CU_STREAM_LEGACY, device.default_stream(), CU_STREAM_DEFAULT, 0);
}

// What kernels have printed comes out, and so does the cause of a fault that the program never asked about.
Context::~Context() {
  guarded([this] { device.synchronize(); });
}

std::shared_ptr<const StreamObject> Context::stream_object(CUstream handle) {
  if (handle == CU_STREAM_PER_THREAD) {
    thread_local std::map<std::uintptr_t, CUstream> by_context;
    handle = by_context[id];
    if (handle == nullptr) handle = by_context[id] = streams.add(device.create_stream(), CU_STREAM_DEFAULT, 0);
  }
  return streams.at(handle != nullptr ? handle : CU_STREAM_LEGACY);
}

std::optional<Memory> Context::find_memory(Address address) const {
  auto allocation = internal::find_memory(device, address);
  return allocation ? std::move(allocation) : variables.find(address);
}

std::shared_ptr<Context> current_context() { return slot_or_current(nullptr)->context(); }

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

// The flags choose how the host waits, which changes no result.
CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return guarded([&] {
    require((flags & ~CU_CTX_FLAGS_MASK) == 0);
    primary(device)->flags = flags;
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return guarded([&] {
    out(flags) = primary(device)->flags;
    out(active) = primary(device)->active() ? 1 : 0;
  });
}

CUresult cuCtxCreate(CUcontext* handle, CUctxCreateParams* parameters, unsigned flags, CUdevice device) {
  return guarded([&] {
    platform()->limits(device);
    require(handle != nullptr && (flags & ~CU_CTX_FLAGS_MASK) == 0);
    if (parameters != nullptr && (parameters->execAffinityParams != nullptr || parameters->cigParams != nullptr)) {
      refuse("a context with execution affinity or for graphics");
    }
    *handle = slots().add(device, flags, false);
    slots().at(*handle)->retain();
    push(*handle);
  });
}

CUresult cuCtxDestroy(CUcontext handle) {
  return guarded([&] {
    require(handle != nullptr);
    require(!slot_or_current(handle)->is_primary, CUDA_ERROR_INVALID_CONTEXT);
    slots().remove(handle);
    if (handle == current) pop();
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

CUresult cuCtxGetDevice(CUdevice* device) {
  return guarded([&] { out(device) = slot_or_current(nullptr)->device; });
}

CUresult cuCtxGetFlags(unsigned* flags) {
  return guarded([&] { out(flags) = slot_or_current(nullptr)->flags; });
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  return guarded([&] { out(id) = slot_or_current(handle)->context()->id; });
}

CUresult cuCtxSynchronize() {
  return in_context([](Context& context) { context.device.synchronize(); });
}

// A preference, which a GPU may ignore too.
CUresult cuCtxSetCacheConfig(CUfunc_cache preference) {
  return in_context([&](Context&) { require(preference <= CU_FUNC_CACHE_PREFER_EQUAL); });
}
