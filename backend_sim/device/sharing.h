#pragma once

#include "core/backend_api/sharing.h"

namespace twinwarp::sim {

class Device;

std::unique_ptr<backend::Sharing> make_sharing(Device& device);

}  // namespace twinwarp::sim
