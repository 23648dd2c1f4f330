#pragma once

#include "core/backend_api/snapshots.h"

namespace twinwarp::sim {

class Device;

std::unique_ptr<backend::Snapshots> make_snapshots(Device& device);

}  // namespace twinwarp::sim
