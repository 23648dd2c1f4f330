// Turns a backend's finding into the public Finding, with source locations.
#pragma once

#include "core/backend_api/checks.h"
#include "twinwarp/finding.h"

namespace twinwarp::internal::findings {

// Whether the file is of the CUDA toolkit, CCCL, the C++ library or numba-cuda.
bool is_library_header(const std::string& file);

// Symbolises the locations. It reads no source text, which a repeat does not need.
Finding describe(const backend::Finding& found);
void add_source_text(Finding& finding);

// All of a location's frames, innermost first.
std::vector<Finding::Frame> frames_of(const Finding::Location& location);
// Returns the locations that take part in the error. An allocation or a launch is included only if there is no other.
std::vector<Finding::Location> primary_locations(const Finding& finding);
// Returns a key that is equal for repeats of a finding, in any process.
std::string identity_of(const Finding& finding);
// Returns a key that is equal for findings of one kind, by the same kernels or host calls, on one backend's object.
std::string subject_of(const Finding& finding, std::uint64_t object);

}  // namespace twinwarp::internal::findings
