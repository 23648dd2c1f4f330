#pragma once

#include "device/device.h"

namespace twinwarp::sim {

std::unique_ptr<backend::Stream> make_stream(Device& device);
std::unique_ptr<backend::Event> make_event(Device& device);

}  // namespace twinwarp::sim
