// Barriers and warp collectives.
#pragma once

#include <array>

#include "backend_sim/abi/block_context.h"

namespace twinwarp::sim {

enum class BarrierMode : std::uint32_t { kSync, kArrive, kCount };

// One 32-bit word of each lane of a warp.
using LaneWords = std::uint32_t[kWarpSize];

// Computes a warp collective. It reads and writes only the lanes in `members`, which excludes those that have exited.
// Lanes take part together if they have the same function and mask, even at different instructions.
using Collective = void (*)(std::uint32_t members, const LaneWords* operands, LaneWords* results);

// What a matrix instruction's text says, such as its shape and types.
using MatrixConstants = std::array<std::uint32_t, 4>;

// A collective of the lanes that are at one matrix instruction. It may read memory.
using MatrixNative = void (*)(const BlockContext* block, std::uint32_t first_thread, std::uint32_t members,
                              const MatrixConstants* constants, const LaneWords* operands, LaneWords* results);

}  // namespace twinwarp::sim
