#pragma once

#include "core/backend_api/checks.h"
#include "twinwarp/finding.h"

namespace twinwarp::internal::findings {

backend::HostStack current_stack();
// As CheckOptions::script_stack.
const backend::HostStack& script_stack();

// Returns the first few frames outside our libraries, innermost first. It omits nvcc's launch stubs for `kernel`, which
// is a signature.
std::vector<Finding::Frame> symbolize(const backend::HostStack& stack, const std::string& kernel = {});

}  // namespace twinwarp::internal::findings
