// What our driver offers to the stand-ins for NVIDIA's libraries.
#pragma once

#include <cuda.h>

#include <memory>

#include "frontends/cuda/shim/call_forwarding.h"

namespace twinwarp::backend {
struct HostTask;
}

// Queues the task as a kernel would be, or adds it to the graph that the stream is capturing.
TWINWARP_EXPORT CUresult twinwarp_submit_task(CUstream stream,
                                              const std::shared_ptr<const twinwarp::backend::HostTask>& task);

// For the runtime: makes a context current, as any of its calls would, and leaves its last error alone.
TWINWARP_EXPORT int twinwarp_bind_context();
