// The natives behind the matrix instructions. Each is a MatrixNative.
#pragma once

#include <string_view>

#include "backend_sim/abi/collectives.h"

namespace twinwarp::sim::builtins {

constexpr std::string_view kPartOfAWarp =
    "a matrix instruction (mma, wmma, wgmma or ldmatrix) executed by only part of a warp";

// For mma, wmma and wgmma. The constants are a tensor::Mma. The operands are the words of C, A and B, then a sparse A's
// metadata, and then whether a wgmma adds C. The results are the words of D.
void multiply_matrices(const BlockContext* block, std::uint32_t first_thread, std::uint32_t members,
                       const MatrixConstants* constants, const LaneWords* operands, LaneWords* results);

// A tile is 8 rows of 16 bytes. Lane 8 * i + r gives the address of row r of tile i, in two words.
struct TileLoad {
  Space space;
  std::uint32_t tiles;
  std::uint32_t alignment;
  std::uint32_t transposes;  // As 8 by 8 halves.
};

// As ldmatrix. The constants are a TileLoad, and each tile is one word of the results.
void load_tiles(const BlockContext* block, std::uint32_t first_thread, std::uint32_t members,
                const MatrixConstants* constants, const LaneWords* operands, LaneWords* results);

}  // namespace twinwarp::sim::builtins
