#pragma once

#include "backend_sim/device/state.h"
#include "core/backend_api/snapshots.h"

namespace twinwarp::sim::plugin {

std::unique_ptr<backend::Snapshots> make_snapshots(device::DeviceState& device);

}  // namespace twinwarp::sim::plugin
