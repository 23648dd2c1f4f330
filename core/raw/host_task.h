#pragma once

#include "core/backend_api/backend.h"
#include "core/backend_api/host_task.h"
#include "twinwarp/device.h"

namespace twinwarp::internal::raw {

// Queues the task, and counts it in the report. Throws kNotSupported on a GPU.
TWINWARP_API void run_task(const Stream& stream, const std::shared_ptr<const backend::HostTask>& task);

// Opens a simulator on which a task can run kernels of its own. No report, check or recording sees it.
TWINWARP_API std::shared_ptr<backend::Backend> open_private_simulator();

}  // namespace twinwarp::internal::raw
