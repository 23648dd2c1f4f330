// A stream's copies, fills and frees.
#pragma once

#include "backend_sim/check/checker.h"

namespace twinwarp::sim::check {

// As it runs. A fill has no source, and the host's plain memory is not watched.
void check_copy(const Task& task, const backend::CheckOptions& options, Address to, std::optional<Address> from,
                std::uint64_t bytes);

void check_free(const Task& task, const backend::CheckOptions& options, Address start);

}  // namespace twinwarp::sim::check
