#pragma once

#include "backend/checks.h"
#include "twinwarp/finding.h"

namespace twinwarp::internal {

backend::HostStack current_stack();

// The first few frames outside our libraries, innermost first.
std::vector<Finding::Frame> symbolize(const backend::HostStack& stack);

}  // namespace twinwarp::internal
