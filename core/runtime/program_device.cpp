#include "core/runtime/program_device.h"

#include <unistd.h>

#include <map>

#include "core/counts/store.h"
#include "core/tooling/environment.h"

namespace twinwarp::internal::runtime {
namespace {

std::atomic<raw::ProgramApi*> loaded_api = nullptr;

// What two openers must agree on. A forked child cannot use its parent's device.
auto settings_of(const DeviceOptions& options) {
  const DeviceOptions all = tooling::with_environment(options);
  return std::tuple(all.backend ? *all.backend : tooling::automatic_backend(), all.ordinal,
                    all.schedule.value_or(Schedule::kAuto), all.workers, all.check.value_or(CheckMode::kOff),
                    all.shake_seed, all.timeout, getpid(), counts::current_session());
}

// The program's primary context if it is active, and otherwise the library's oldest sound device.
struct Meeting {
  std::recursive_mutex mutex;
  std::map<decltype(settings_of({})), std::weak_ptr<DeviceState>> devices;
};

// Never destroyed: a program's static destructors still call CUDA.
Meeting& meeting() {
  static auto& one = *new Meeting;
  return one;
}

bool has_faulted(DeviceState& device) try {
  device.backend->free_memory();
  return false;
} catch (const Error&) {
  return true;
}

// A device has one default stream, so a second opener cannot choose another.
bool admit_library(DeviceState& device, const DeviceOptions& options) {
  if (device.has_library && device.per_thread_default != options.per_thread_default_stream) return false;
  device.has_library = true;
  device.per_thread_default = options.per_thread_default_stream;
  device.reporter.count_refusals(device.capabilities.is_simulator);
  return true;
}

Device borrow_context(const Device& context, const DeviceOptions& options) {
  DeviceState& device = *Access::state(context);
  if (options.backend.value_or(device.kind) != device.kind || !admit_library(device, options)) {
    throw Error({.code = Code::kInvalidValue,
                 .cause = "the context to borrow has another backend or default stream",
                 .remedy = "Open it with the same options each time."});
  }
  device.borrowed = true;
  return context;
}

template <typename Lend>
NativeHandle handle_in_program(ProgramHandle& handle, DeviceState& device, NativeHandle own, Lend lend) {
  if (NativeHandle known = handle.get()) return known;
  if (!share_with_program(device)) return own;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!handle.loan) handle.loan = lend();
  return std::atomic_ref(handle.handle) = handle.loan.get();
}

}  // namespace

raw::ProgramApi* program_api() { return loaded_api; }

Device open_for_library(const DeviceOptions& options, const OpenDevice& open) {
  if (program_api() == nullptr) return open(options);
  if (options.borrowed_context != nullptr) {
    const std::optional<Device> context = program_api()->find_context(options.borrowed_context);
    return context ? borrow_context(*context, options) : open(options);
  }
  const std::lock_guard lock(meeting().mutex);
  std::weak_ptr<DeviceState>& met = meeting().devices[settings_of(options)];
  const std::shared_ptr<DeviceState> known = met.lock();
  const bool is_active = known && known->has_program;
  if (is_active && !has_faulted(*known) && admit_library(*known, options)) return Access::make<Device>(known);
  Device device = open(options);
  Access::state(device)->has_library = true;
  if (!known || (!is_active && has_faulted(*known))) met = Access::state(device);
  return device;
}

Device open_for_program(const DeviceOptions& options, const OpenDevice& open) {
  const std::lock_guard lock(meeting().mutex);
  std::weak_ptr<DeviceState>& met = meeting().devices[settings_of(options)];
  std::shared_ptr<DeviceState> device = met.lock();
  if (!device || !device->has_library || has_faulted(*device)) met = device = Access::state(open(options));
  device->has_program = true;
  return Access::make<Device>(device);
}

bool share_with_program(DeviceState& device) {
  if (device.has_program || program_api() == nullptr) return device.has_program;
  const auto settings = settings_of({.backend = device.kind, .ordinal = device.ordinal});
  std::unique_lock lock(meeting().mutex);
  if (meeting().devices[settings].lock().get() != &device) return false;
  lock.unlock();
  program_api()->retain_primary_context(device.ordinal);
  return device.has_program;
}

Stream StreamState::program_stream() const {
  return program_api()->stream(Access::make<Device>(device.shared_from_this()), in_program.get());
}

// The program gets a borrowed copy, which does not keep the original alive.
NativeHandle handle_of(const StreamState& stream) {
  NativeHandle own = stream.stream->native_handle();
  if (own == backend::legacy_stream() || own == backend::per_thread_stream()) return own;
  return handle_in_program(stream.in_program, stream.device, own, [&] {
    StreamState copy{stream.owner, stream.device, stream.device.backend->borrow_stream(own), true};
    return program_api()->lend(Access::make<Stream>(std::make_shared<StreamState>(std::move(copy))), stream.kind);
  });
}

NativeHandle handle_of(const EventState& event) {
  NativeHandle own = event.event->native_handle();
  return handle_in_program(event.in_program, *event.device, own, [&] {
    EventState copy{event.device, event.device->backend->borrow_event(own), true};
    return program_api()->lend(Access::make<Device>(event.device),
                               Access::make<Event>(std::make_shared<EventState>(std::move(copy))));
  });
}

}  // namespace twinwarp::internal::runtime

namespace twinwarp::internal::raw {

void set_program_api(ProgramApi& api) { runtime::loaded_api = &api; }

void close_context(const Device& device) { Access::state(device)->has_program = false; }

NativeHandle backend_handle(const Stream& stream) { return Access::state(stream)->stream->native_handle(); }

}  // namespace twinwarp::internal::raw
