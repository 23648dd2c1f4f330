#include "frontends/driver/stream.h"

#include <algorithm>
#include <deque>

#include "core/raw/checks.h"
#include "frontends/driver/callback.h"
#include "frontends/driver/default_stream.h"
#include "frontends/driver/graph/recording.h"
#include "frontends/driver/thread_state.h"

namespace twinwarp::driver {
namespace {

// What an event of the whole context covers.
struct KnownStreams {
  explicit KnownStreams(Context& context) : all{{CU_STREAM_LEGACY, context.device.legacy_stream()}} {}

  std::mutex mutex;
  std::map<CUstream, Stream> all;
  std::deque<Event> ends_of_destroyed;
  std::optional<Event> gate;  // New streams wait for it.
};

CUstream add_stream(Context& context, const Stream& stream, unsigned flags = 0, int priority = 0) {
  const CUstream handle = Streams::add(context, stream, flags, priority);
  auto& known = context.part<KnownStreams>();
  const std::lock_guard lock(known.mutex);
  known.all.emplace(handle, stream);
  if (known.gate) stream.wait(*known.gate);
  return handle;
}

void forget_stream(CUstream handle, const FoundStream& stream) {
  auto& known = stream.context->part<KnownStreams>();
  const std::lock_guard lock(known.mutex);
  known.all.erase(handle);
  std::deque<Event>& ends = known.ends_of_destroyed;
  // The checks take a poll for the program's own wait, which would hide a race with the stream's work.
  const std::size_t unpolled = internal::is_checking(stream.context->device) ? 64 : 0;
  while (ends.size() > unpolled && ends.front().reached()) ends.pop_front();
  if (unpolled != 0 || !stream->stream.idle())
    stream->stream.record(ends.emplace_back(stream.context->device.create_event()));
}

struct LegacyStream {
  explicit LegacyStream(Context& context)
      : handle(Streams::add(context, context.device.legacy_stream(), 0U, 0, /*is_legacy=*/true)) {}
  CUstream handle;
};

CUstream per_thread_stream(Context& context) {
  struct ByContext : std::map<std::uintptr_t, CUstream> {};
  CUstream& handle = thread_state<ByContext>()[context.id];
  if (handle == nullptr) handle = add_stream(context, context.device.create_stream());
  return handle;
}

// It is never recorded, so asking about it can only bring out a fault.
struct FaultProbe {
  explicit FaultProbe(Context& context) : event(context.device.create_event()) {}
  Event event;
};

// For a call that gives the device no work, and would otherwise not meet its fault.
FoundStream working_stream(CUstream handle) {
  FoundStream stream = stream_of(handle);
  require_no_fault(*stream.context);
  return stream;
}

FoundStream stream_to_await(CUstream handle) {
  FoundStream stream = stream_of(handle);
  forbid_capture(stream);
  forbid_unsafe_call_in_capture();
  return stream;
}

constexpr CUlaunchAttributeID kAttributes[] = {
    CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, CU_LAUNCH_ATTRIBUTE_PRIORITY,
    CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN};

}  // namespace

FoundStream stream_of(CUstream handle) {
  forbid_in_callback();
  if (handle == nullptr) handle = uses_per_thread_stream() ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  if (handle == CU_STREAM_LEGACY) return Streams::at(current_context()->part<LegacyStream>().handle);
  return Streams::at(handle == CU_STREAM_PER_THREAD ? per_thread_stream(*current_context()) : handle);
}

void wait_for_every_stream(Context& context, const Stream& waiter) {
  const Event end = context.device.create_event();
  auto& known = context.part<KnownStreams>();
  const std::lock_guard lock(known.mutex);
  for (const Event& earlier : known.ends_of_destroyed) waiter.wait(earlier);
  for (const auto& [handle, stream] : known.all) {
    stream.record(end);
    waiter.wait(end);
  }
}

void wait_in_every_stream(Context& context, const Event& event) {
  const Stream keeper = context.device.create_stream(StreamKind::kNonBlocking);
  auto& known = context.part<KnownStreams>();
  const std::lock_guard lock(known.mutex);
  for (const auto& [handle, stream] : known.all) stream.wait(event);
  if (!known.gate) known.gate = context.device.create_event();
  keeper.wait(*known.gate);
  keeper.wait(event);
  keeper.record(*known.gate);
}

void require_no_fault(Context& context) { context.part<FaultProbe>().event.reached(); }

}  // namespace twinwarp::driver

using namespace twinwarp::driver;
using twinwarp::StreamKind;

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return in_context([&](Context& context) {
    require_no_fault(context);
    if (least != nullptr) *least = kMinPriority;
    if (greatest != nullptr) *greatest = kGreatestPriority;
  });
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return in_context([&](Context& context) {
    forbid_in_callback();
    require(stream != nullptr && flags <= CU_STREAM_NON_BLOCKING);
    require_no_fault(context);
    const auto kind = flags == CU_STREAM_NON_BLOCKING ? StreamKind::kNonBlocking : StreamKind::kBlocking;
    priority = std::clamp(priority, kGreatestPriority, kMinPriority);
    *stream = add_stream(context, context.device.create_stream(kind), flags, priority);
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) { return cuStreamCreateWithPriority(stream, flags, 0); }

CUresult cuStreamDestroy(CUstream handle) {
  return guarded([&] {
    forbid_in_callback();
    require_no_fault(*Streams::at(handle).context);
    const FoundStream stream = Streams::remove(handle);
    leave_capture(*stream);
    forget_stream(handle, stream);
  });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return guarded([&] { out(flags) = working_stream(stream)->flags; });
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return guarded([&] { out(priority) = working_stream(stream)->priority; });
}

CUresult cuStreamGetId(CUstream handle, unsigned long long* id) {
  return guarded([&] {
    const FoundStream stream = working_stream(handle);
    if (!stream->is_legacy) forbid_capture(stream);
    out(id) = stream->id;
  });
}

CUresult cuStreamGetDevice(CUstream stream, CUdevice* device) {
  return guarded([&] { out(device) = working_stream(stream).context->ordinal; });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return guarded([&] { out(context) = stream_of(stream).context->handle; });
}

CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green) {
  if (green != nullptr) *green = nullptr;
  return cuStreamGetCtx(stream, context);
}

CUresult cuStreamGetAttribute(CUstream handle, CUstreamAttrID id, CUstreamAttrValue* value) {
  return guarded([&] {
    const FoundStream stream = working_stream(handle);
    require(std::ranges::count(kAttributes, id) != 0);
    const auto lock = lock_graphs();
    out(value) = get_hint(stream->hints, id);
    if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY) value->priority = stream->priority;
  });
}

CUresult cuStreamSetAttribute(CUstream handle, CUstreamAttrID id, const CUstreamAttrValue* value) {
  return guarded([&] {
    const FoundStream stream = working_stream(handle);
    require(std::ranges::count(kAttributes, id) != 0);
    const auto lock = lock_graphs();
    set_hint(stream->hints, id, out(value));
    if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY) stream->priority = get_hint(stream->hints, id).priority;
  });
}

CUresult cuStreamCopyAttributes(CUstream to, CUstream from) {
  return guarded([&] {
    const FoundStream target = working_stream(to);
    const FoundStream source = stream_of(from);
    require(target.context == source.context);
    const auto lock = lock_graphs();
    target->hints = source->hints;
    target->priority = source->priority.load();
  });
}

CUresult cuStreamQuery(CUstream stream) {
  return guarded([&] { return stream_to_await(stream)->stream.idle() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return guarded([&] {
    const FoundStream stream = stream_to_await(handle);
    const CUresult fault = guarded([&] { stream->stream.synchronize(); });
    if (fault != CUDA_SUCCESS) tell_callbacks(*stream.context, fault);
    return fault;
  });
}
