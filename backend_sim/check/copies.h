// Checks a stream's copies, memsets and frees.
#pragma once

#include "backend_sim/check/report/checker.h"

namespace twinwarp::sim::check {

// Call this when the stream reaches the copy. A memset has no source, and pageable host memory is not checked.
void check_copy(const Task& task, const backend::CheckOptions& options, Address to, std::optional<Address> from,
                std::uint64_t bytes);

void check_free(const Task& task, const backend::CheckOptions& options, Address start);

}  // namespace twinwarp::sim::check
