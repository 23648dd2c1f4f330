// Barriers and warp collectives.
#pragma once

#include "backend_sim/abi/block_context.h"

namespace twinwarp::sim {

enum class BarrierMode : std::uint32_t { kSync, kArrive, kCount };

// One 32-bit word of each lane of a warp.
using LaneWords = std::uint32_t[kWarpSize];

// Computes a warp collective. It reads and writes only the lanes in `members`, which excludes those that have exited.
// Lanes take part together if they have the same function and mask, even at different instructions.
using Collective = void (*)(std::uint32_t members, const LaneWords* operands, LaneWords* results);

}  // namespace twinwarp::sim
