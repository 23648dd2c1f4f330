#pragma once

#include "backend/snapshots.h"

namespace twinwarp::sim {

class Device;

std::unique_ptr<backend::Snapshots> make_snapshots(Device& device);

}  // namespace twinwarp::sim
