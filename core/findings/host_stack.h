#pragma once

#include "core/backend_api/checks.h"
#include "twinwarp/finding.h"

namespace twinwarp::internal {

backend::HostStack current_stack();

// The first few frames outside our libraries, innermost first.
// The stubs that nvcc makes to launch `kernel`, which is a signature, are left out.
std::vector<Finding::Frame> symbolize(const backend::HostStack& stack, const std::string& kernel = {});

}  // namespace twinwarp::internal
