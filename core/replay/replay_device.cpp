#include "core/replay/replay_device.h"

#include "core/raw/raw.h"
#include "core/replay/recorded_launch.h"
#include "core/runtime/module_state.h"

namespace twinwarp::internal::replay {

ReplayDevice::ReplayDevice(RecordedState& state, const DeviceOptions& options, std::vector<backend::Range> addresses)
    : state_(state),
      device_(runtime::open_device(options, std::move(addresses))),
      memory_(state, *Access::state(device_)->backend, std::bind_front(&ReplayDevice::find_variable, this)) {}

const Module& ReplayDevice::module(std::uint64_t id) {
  if (const auto known = modules_.find(id); known != modules_.end()) return known->second;
  auto loaded =
      std::make_shared<runtime::ModuleState>(Access::state(device_), std::vector{state_.modules.at(id)}, std::nullopt);
  return modules_.emplace(id, Access::make<Module>(std::move(loaded))).first->second;
}

std::optional<backend::Variable> ReplayDevice::find_variable(std::uint64_t module_id, const std::string& symbol) try {
  const Memory variable = module(module_id).variable(symbol);
  return backend::Variable{variable.address(), variable.size()};
} catch (const Error&) {
  return std::nullopt;
}

void ReplayDevice::note(const capture::ChangesT& changes) {
  memory_.note(changes);
  for (const std::uint64_t id : changes.unloaded) modules_.erase(id);
}

void ReplayDevice::launch(const capture::LaunchT& launch) {
  memory_.catch_up();
  raise_limits(*Access::state(device_)->backend, launch);
  const Kernel kernel = module(launch.module_id).kernel(launch.symbol);
  const LaunchConfig config = config_of(launch);
  if (config.shared_bytes > kernel.resources().max_dynamic_shared_bytes)
    kernel.allow_dynamic_shared(config.shared_bytes);
  if (config.cluster) raw::allow_large_clusters(kernel, true);
  raw::launch_packed(kernel, device_.default_stream(), config, memory_.arguments_of(launch));
}

}  // namespace twinwarp::internal::replay
