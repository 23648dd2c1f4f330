// On a GPU a library call is a kernel node, which programs inspect, copy and update as any other. So a graph holds a
// host task as the launch of an empty kernel, whose argument names the task.
#pragma once

#include "frontends/cuda/driver/state/context.h"
#include "frontends/cuda/driver/state/launch.h"
#include "frontends/cuda/driver/state/stream.h"

namespace twinwarp::driver::module {

// Returns the task that the launch stands for, or null if it is an ordinary one.
std::shared_ptr<const backend::HostTask> task_of(const Launch& launch);

// Returns false if the stream is not capturing.
bool try_capture_task(const FoundStream& stream, const std::shared_ptr<const backend::HostTask>& task);

}  // namespace twinwarp::driver::module
