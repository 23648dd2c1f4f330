#include "twinwarp/device.h"

#include <fmt/format.h>

#include "core/cache/code_cache.h"
#include "core/counts/store.h"
#include "core/findings/host_stack.h"
#include "core/findings/log.h"
#include "core/plugins/plugins.h"
#include "core/raw/host_task.h"
#include "core/runtime/program_device.h"
#include "core/runtime/state.h"
#include "core/runtime/unused_code.h"
#include "core/system/status_line.h"
#include "core/tooling/environment.h"

namespace twinwarp::internal::runtime {
namespace {

std::unique_ptr<StreamState> built_in_stream(DeviceState& device, NativeHandle handle) {
  return std::make_unique<StreamState>(StreamState{.device = device, .stream = device.backend->borrow_stream(handle)});
}

}  // namespace

DeviceState::DeviceState(Backend kind, std::shared_ptr<backend::Backend> opened, const DeviceOptions& options,
                         std::shared_ptr<findings::FindingLog> log)
    : kind(kind),
      capabilities(plugins::plugin_for(kind).capabilities()),
      ordinal(options.ordinal),
      borrowed(options.borrowed_context != nullptr),
      per_thread_default(options.per_thread_default_stream),
      backend(std::move(opened)),
      reporter(*backend, std::move(log)),
      legacy_(built_in_stream(*this, backend::legacy_stream())),
      per_thread_(built_in_stream(*this, backend::per_thread_stream())) {
  per_thread_->in_program.handle = backend::per_thread_stream();
  reporter.count_refusals(capabilities.is_simulator);
  ++open_devices;
}

DeviceState::~DeviceState() {
  synchronize_quietly();
  --open_devices;
}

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

Device open_device(const DeviceOptions& options, std::vector<backend::Range> replayed) {
  const DeviceOptions chosen = tooling::with_environment(options);
  const Backend kind = chosen.backend ? *chosen.backend : tooling::automatic_backend();
  backend::Plugin& plugin = plugins::plugin_for(kind);
  const auto count = std::ssize(list_devices(kind, options.simulated_devices));
  if (chosen.ordinal < 0 || chosen.ordinal >= count) {
    throw Error(
        {.code = Code::kInvalidDevice,
         .cause = fmt::format("the {} backend has no device {}: it has {}", to_string(kind), chosen.ordinal, count),
         .remedy = "`twinwarp devices` lists them."});
  }
  const CheckMode mode = chosen.check.value_or(CheckMode::kOff);
  auto log = std::make_shared<findings::FindingLog>(mode);
  backend::Options opening{.ordinal = chosen.ordinal,
                           .borrowed_context = chosen.borrowed_context,
                           .replayed = std::move(replayed),
                           .show_progress = std::getenv(system::kProgressVariable) && system::can_show_status()
                                                ? system::show_status
                                                : nullptr};
  if (chosen.timeout > std::chrono::seconds(0)) opening.timeout = chosen.timeout->count();
  if (plugin.capabilities().is_simulator) {
    opening.simulator = {.model = plugins::selected_model(plugin, /*settles=*/true).id,
                         .memory_bytes = plugins::simulated_memory().value_or(0),
                         .schedule = chosen.schedule.value_or(Schedule::kAuto),
                         .workers = chosen.workers.value_or(0),
                         .code_cache = cache::code_cache_from_environment(),
                         .shake_seed = chosen.shake_seed,
                         .counts = counts::current_store(),
                         .is_debugged = plugins::is_debugged(),
                         .names_code_for_perf = plugins::is_under_perf()};
  }
  // The profile needs whole warps.
  if (const auto& store = opening.simulator.counts;
      store && store->wants(backend::Counting::kProfile) && chosen.schedule == Schedule::kThread)
    opening.simulator.schedule = Schedule::kAuto;
  if (log->is_checking()) {
    opening.simulator.checks = {.strict = mode == CheckMode::kStrict,
                                .report = [log](const auto& found) { log->receive(found); },
                                .script_stack = findings::script_stack,
                                .preview = [log](const auto& found) { return log->preview(found); }};
  }
  auto backend = plugins::plugin_for(kind).open(opening);
  if (opening.simulator.counts) count_registered_fatbins(backend->limits().compute_capability);
  return Access::make<Device>(std::make_shared<DeviceState>(kind, std::move(backend), chosen, std::move(log)));
}

}  // namespace twinwarp::internal::runtime

std::shared_ptr<twinwarp::backend::Backend> twinwarp::internal::raw::open_private_simulator() {
  return plugins::plugin_for(Backend::kSim)
      .open({.simulator = {.workers = tooling::with_environment({}).workers.value_or(0),
                           .code_cache = cache::code_cache_from_environment()}});
}

namespace twinwarp {
namespace {

template <typename Handle, typename State>
Handle share(State state) {
  return internal::Access::make<Handle>(std::make_shared<State>(std::move(state)));
}

}  // namespace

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
  return share<Stream>(internal::runtime::StreamState{state_, *state_, std::move(stream), false, kind});
}

Stream Device::borrow_stream(NativeHandle stream) const {
  NativeHandle handle = stream != nullptr ? stream : backend::legacy_stream();
  internal::runtime::StreamState borrowed{.owner = state_, .device = *state_, .borrowed = true};
  if (handle == backend::per_thread_stream()) {
    borrowed.in_program.handle = handle;
  } else if (handle != backend::legacy_stream() && state_->has_program) {
    borrowed.in_program.handle = handle;
    handle = internal::raw::backend_handle(state_->watch([&] { return borrowed.program_stream(); }));
  }
  borrowed.stream = state_->backend->borrow_stream(handle);
  return share<Stream>(std::move(borrowed));
}

Event Device::create_event() const {
  return share<Event>(
      internal::runtime::EventState{state_, state_->watch([&] { return state_->backend->create_event(); })});
}

Event Device::borrow_event(NativeHandle event) const {
  if (event == nullptr) throw Error({.code = Code::kInvalidHandle, .cause = "the event to borrow is null"});
  if (!state_->has_program)
    return share<Event>(internal::runtime::EventState{state_, state_->backend->borrow_event(event), true});
  const Event theirs = internal::runtime::program_api()->event(*this, event);
  auto borrowed = state_->backend->borrow_event(internal::Access::state(theirs)->event->native_handle());
  return share<Event>(internal::runtime::EventState{state_, std::move(borrowed), true, {.handle = event}});
}

NativeHandle Device::native_handle() const {
  const bool is_shared = internal::runtime::share_with_program(*state_);
  return is_shared ? internal::runtime::program_api()->context_of(*this) : state_->backend->native_handle();
}

bool Device::is_borrowed() const { return state_->borrowed; }

void Device::synchronize() const {
  state_->synchronize();
  ++internal::runtime::finished_waits;
}

std::vector<Finding> Device::take_findings() const {
  if (!state_->reporter.log().is_checking()) {
    throw Error({.code = Code::kInvalidValue,
                 .cause = "the device was opened without checks, so it has no findings",
                 .remedy = "Open it with `.check = CheckMode::kOn`, or set TWINWARP_CHECK=1."});
  }
  state_->synchronize_quietly();
  return state_->reporter.log().take();
}

}  // namespace twinwarp
