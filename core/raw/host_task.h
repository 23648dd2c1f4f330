#pragma once

#include "core/backend_api/host_task.h"
#include "twinwarp/device.h"

namespace twinwarp::internal::raw {

// Queues the task, and counts it in the report. Throws kNotSupported on a GPU.
TWINWARP_API void run_task(const Stream& stream, const std::shared_ptr<const backend::HostTask>& task);

}  // namespace twinwarp::internal::raw
