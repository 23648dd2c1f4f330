// From the threads that ran each instruction to those that ran each line, function and branch.
#pragma once

#include "core/coverage/executions.h"
#include "core/coverage/lcov.h"
#include "core/coverage/sources.h"

namespace twinwarp::internal::coverage {

void add_function(Tracefile& tracefile, const ptx::Function& function, const Executions& executions, Sources& sources);

}  // namespace twinwarp::internal::coverage
