// From what a backend knows of a finding to what a user needs.
#pragma once

#include "core/backend_api/checks.h"
#include "twinwarp/finding.h"

namespace twinwarp::internal {

// With no source text, which a repeat does not need.
Finding describe(const backend::Finding& found);
void add_source_text(Finding& finding);

std::string without_parameters(const std::string& function);

// All of a location's frames, innermost first.
std::vector<Finding::Frame> frames_of(const Finding::Location& location);
// Those that are part of the fault. An allocation or a launch counts only if there is no other.
std::vector<Finding::Location> culprits_of(const Finding& finding);
// The same for repeats, in any process.
std::string identity_of(const Finding& finding);

}  // namespace twinwarp::internal
