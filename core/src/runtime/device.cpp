#include "twinwarp/device.h"

#include <fmt/format.h>

#include "runtime/plugins.h"
#include "runtime/state.h"
#include "twinwarp/internal/environment.h"

namespace twinwarp {
namespace internal {

DeviceState::DeviceState(Backend kind, std::unique_ptr<backend::Backend> opened)
    : kind(kind),
      backend(std::move(opened)),
      reporter(*backend),
      order(*backend),
      default_stream_(std::make_unique<StreamState>(*this)) {}

DeviceState::~DeviceState() { synchronize_quietly(); }

Stream DeviceState::default_stream() const {
  return Access::make<Stream>(std::shared_ptr<StreamState>(shared_from_this(), default_stream_.get()));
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

using internal::Access;

std::string_view to_string(Backend backend) { return backend == Backend::kSim ? "sim" : "cuda"; }

std::vector<DeviceLimits> list_devices(Backend backend) { return internal::plugin_for(backend).devices(); }

Device Device::open(const DeviceOptions& options) {
  const DeviceOptions chosen = internal::with_environment(options);
  const Backend kind = chosen.backend ? *chosen.backend : internal::automatic_backend();
  backend::Plugin& plugin = internal::plugin_for(kind);
  const auto count = std::ssize(plugin.devices());
  if (chosen.ordinal < 0 || chosen.ordinal >= count) {
    throw Error(
        {.code = Code::kInvalidDevice,
         .cause = fmt::format("the {} backend has no device {}: it has {}", to_string(kind), chosen.ordinal, count),
         .remedy = "`twinwarp devices` lists them."});
  }
  auto backend = plugin.open({.ordinal = chosen.ordinal,
                              .schedule = chosen.schedule.value_or(Schedule::kAuto),
                              .workers = chosen.workers.value_or(0)});
  return Device(std::make_shared<internal::DeviceState>(kind, std::move(backend)));
}

Backend Device::backend() const { return state_->kind; }
const DeviceLimits& Device::limits() const { return state_->backend->limits(); }

std::uint64_t Device::free_memory() const {
  return state_->watch([&] { return state_->backend->free_memory(); });
}

Stream Device::default_stream() const { return state_->default_stream(); }

Stream Device::create_stream(StreamKind kind) const {
  return Access::make<Stream>(state_->watch([&] { return std::make_shared<internal::StreamState>(state_, kind); }));
}

Event Device::create_event() const {
  auto event = state_->watch([&] { return state_->backend->create_event(); });
  return Access::make<Event>(std::make_shared<internal::EventState>(internal::EventState{state_, std::move(event)}));
}

void Device::synchronize() const { state_->synchronize(); }

}  // namespace twinwarp
