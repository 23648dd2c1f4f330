#include "twinwarp/device.h"

#include <fmt/format.h>

#include "runtime/plugins.h"
#include "runtime/state.h"
#include "twinwarp/internal/environment.h"

namespace twinwarp {
namespace internal {

namespace {

std::unique_ptr<StreamState> built_in_stream(DeviceState& device, NativeHandle handle) {
  return std::make_unique<StreamState>(StreamState{.device = device, .stream = device.backend->borrow_stream(handle)});
}

}  // namespace

DeviceState::DeviceState(Backend kind, std::shared_ptr<backend::Backend> opened, const DeviceOptions& options)
    : kind(kind),
      borrowed(options.borrowed_context != nullptr),
      backend(std::move(opened)),
      reporter(*backend),
      per_thread_default_(options.per_thread_default_stream),
      legacy_(built_in_stream(*this, backend::legacy_stream())),
      per_thread_(built_in_stream(*this, backend::per_thread_stream())) {}

DeviceState::~DeviceState() { synchronize_quietly(); }

Stream DeviceState::built_in(const std::unique_ptr<StreamState>& stream) const {
  return Access::make<Stream>(std::shared_ptr<StreamState>(shared_from_this(), stream.get()));
}

void DeviceState::synchronize() {
  watch_and_share([&] { backend->synchronize(); });
}

void DeviceState::synchronize_quietly() noexcept {
  try {
    synchronize();
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace internal

namespace {

template <typename Handle, typename State>
Handle share(State state) {
  return internal::Access::make<Handle>(std::make_shared<State>(std::move(state)));
}

}  // namespace

std::string_view to_string(Backend backend) { return backend == Backend::kSim ? "sim" : "cuda"; }

std::vector<DeviceLimits> list_devices(Backend backend, std::optional<unsigned> simulated_devices) {
  std::vector<DeviceLimits> devices = internal::plugin_for(backend).devices();
  if (backend != Backend::kSim) return devices;
  const auto chosen = internal::with_environment({.backend = backend, .simulated_devices = simulated_devices});
  return {chosen.simulated_devices.value_or(1), devices[internal::simulated_model(devices)]};
}

Device Device::open(const DeviceOptions& options) {
  const DeviceOptions chosen = internal::with_environment(options);
  const Backend kind = chosen.backend ? *chosen.backend : internal::automatic_backend();
  backend::Plugin& plugin = internal::plugin_for(kind);
  const auto count = std::ssize(list_devices(kind, chosen.simulated_devices));
  if (chosen.ordinal < 0 || chosen.ordinal >= count) {
    throw Error(
        {.code = Code::kInvalidDevice,
         .cause = fmt::format("the {} backend has no device {}: it has {}", to_string(kind), chosen.ordinal, count),
         .remedy = "`twinwarp devices` lists them."});
  }
  // The simulator's devices are all of one model, which is what it is asked for.
  const int ordinal =
      kind == Backend::kSim ? static_cast<int>(internal::simulated_model(plugin.devices())) : chosen.ordinal;
  auto backend = plugin.open({.ordinal = ordinal,
                              .schedule = chosen.schedule.value_or(Schedule::kAuto),
                              .workers = chosen.workers.value_or(0),
                              .borrowed_context = chosen.borrowed_context});
  return Device(std::make_shared<internal::DeviceState>(kind, std::move(backend), chosen));
}

Backend Device::backend() const { return state_->kind; }
const DeviceLimits& Device::limits() const { return state_->backend->limits(); }

std::uint64_t Device::free_memory() const {
  return state_->watch([&] { return state_->backend->free_memory(); });
}

Stream Device::default_stream() const { return state_->default_stream(); }

Stream Device::legacy_stream() const { return state_->legacy_stream(); }
Stream Device::per_thread_stream() const { return state_->per_thread_stream(); }

Stream Device::create_stream(StreamKind kind) const {
  auto stream = state_->watch([&] { return state_->backend->create_stream(kind); });
  return share<Stream>(internal::StreamState{state_, *state_, std::move(stream)});
}

Stream Device::borrow_stream(NativeHandle stream) const {
  NativeHandle handle = stream != nullptr ? stream : backend::legacy_stream();
  return share<Stream>(internal::StreamState{state_, *state_, state_->backend->borrow_stream(handle), true});
}

Event Device::create_event() const {
  return share<Event>(internal::EventState{state_, state_->watch([&] { return state_->backend->create_event(); })});
}

Event Device::borrow_event(NativeHandle event) const {
  if (event == nullptr) throw Error({.code = Code::kInvalidHandle, .cause = "the event to borrow is null"});
  return share<Event>(internal::EventState{state_, state_->backend->borrow_event(event), true});
}

NativeHandle Device::native_handle() const { return state_->backend->native_handle(); }
bool Device::is_borrowed() const { return state_->borrowed; }

void Device::synchronize() const { state_->synchronize(); }

}  // namespace twinwarp
