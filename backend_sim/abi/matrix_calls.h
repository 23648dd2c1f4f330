// The native behind mma, wmma and wgmma.
#pragma once

#include "backend_sim/abi/collectives.h"

namespace twinwarp::sim::builtins {

// The collective's operands, by row. The words of C, A and B follow, from kMmaMatrices.
enum MmaOperand : std::uint8_t {
  kMmaDescription = 0,  // The four words of a tensor::Mma.
  kMmaBlock = 4,        // The two words of a BlockContext pointer.
  kMmaThread = 6,
  kMmaLine,
  kMmaMetadata,
  kMmaAddsC,
  kMmaMatrices,
};

// A Collective whose results are the words of D.
void multiply_matrices(std::uint32_t members, const LaneWords* operands, LaneWords* results);

}  // namespace twinwarp::sim::builtins
