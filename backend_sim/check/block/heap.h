// A kernel's malloc and free.
#pragma once

#include "backend_sim/check/block/block_state.h"

namespace twinwarp::sim::check {

void note_malloc(BlockState& block, std::uint32_t thread, Address start, std::uint64_t bytes);
// Returns false for a double free.
bool check_kernel_free(BlockState& block, std::uint32_t thread, Address start);

}  // namespace twinwarp::sim::check
