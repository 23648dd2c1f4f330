// The ways in which threads meet.
#pragma once

#include "backend_sim/abi/block_context.h"

namespace twinwarp::sim {

enum class BarrierMode : std::uint32_t { kSync, kArrive, kCount };

// One 32-bit word of each lane of a warp.
using LaneWords = std::uint32_t[kWarpSize];

// A warp collective's meaning. It reads and writes only the lanes in `members`, which leaves out those that have
// exited. Lanes meet if they name the same function and mask, even from different instructions.
using Collective = void (*)(std::uint32_t members, const LaneWords* operands, LaneWords* results);

}  // namespace twinwarp::sim
