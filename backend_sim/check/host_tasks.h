// Checks what a host task declares: its operands' bounds, their uninitialised bytes, and races with other streams.
#pragma once

#include "backend_sim/check/report/checker.h"
#include "backend_sim/observe/task_observer.h"

namespace twinwarp::sim::check {

std::unique_ptr<observe::TaskObserver> make_task_checks(std::shared_ptr<const Task> task,
                                                        const backend::CheckOptions& options);

}  // namespace twinwarp::sim::check
