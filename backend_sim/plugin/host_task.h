#pragma once

#include <memory>
#include <vector>

#include "backend_sim/device/state.h"

namespace twinwarp::sim::plugin {

// The calls that a stream makes for one run of the task: one, or more if the task may wait.
std::vector<queue::Call> calls_for(device::DeviceState& device, const observe::StreamInfo& stream,
                                   std::shared_ptr<const backend::HostTask> task);

}  // namespace twinwarp::sim::plugin
