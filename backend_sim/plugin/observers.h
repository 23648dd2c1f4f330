#pragma once

#include "backend_sim/observe/device_observer.h"
#include "core/backend_api/backend.h"

namespace twinwarp::sim::plugin {

// The observers that the options turn on.
observe::DeviceObservers make_observers(const backend::SimulatorOptions& options);

// As backend::Plugin::debug_symbols.
std::optional<backend::DebugSymbols> debug_symbols_of(std::string_view ptx);

}  // namespace twinwarp::sim::plugin
