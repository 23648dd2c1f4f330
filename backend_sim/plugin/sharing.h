#pragma once

#include "backend_sim/device/state.h"
#include "core/backend_api/sharing.h"

namespace twinwarp::sim::plugin {

using StateOf = device::DeviceState& (*)(backend::Backend & peer);

std::unique_ptr<backend::Sharing> make_sharing(device::DeviceState& device, StateOf state_of);

}  // namespace twinwarp::sim::plugin
