#pragma once

#include <cstdint>
#include <span>

#include "backend_sim/ir/value.h"

namespace twinwarp::sim::ir {

// Reads a word from a small constant table. The table is padded to a power of two, and the 32-bit index wraps.
Value look_up(std::span<const std::uint32_t> table, Value index);

}  // namespace twinwarp::sim::ir
