// How uninitialised values pass through the matrix instructions. An element of a product is undefined if its addend
// is, or any element of its row of A or of its column of B.
#pragma once

#include "backend_sim/check/instrument/shadows.h"
#include "backend_sim/tensor/fragment.h"

namespace twinwarp::sim::check::instrument {

// The tiles of a product's fragment, down and across.
struct ProductTiles {
  static constexpr unsigned kMax = 34;  // Of both kinds.

  unsigned results() const { return of_rows + 2 * of_columns; }

  unsigned of_rows, of_columns;
};

ProductTiles tiles_of(const tensor::Mma& mma);

// `origins` has those of the factors' rows, for each tile in the lanes that hold the row. Each lane gets the origin of
// its row in each tile of rows, and then of its two columns in each tile of columns.
void spread_origins(ProductTiles tiles, const LaneWords* origins, LaneWords* results);

// Writes the shadow of D. Call it before the product, whose native takes `operands`.
void propagate_product(Shadows& shadows, const Operands& in, const tensor::Mma& mma, const Values& operands);

enum class TileLayout : std::uint32_t { kRows, kFragment, kTransposedFragment };

// Moves the shadows of up to four words, as the warp moves those. Returns four.
std::vector<WordShadow> move_tile_shadows(const Operands& in, std::vector<WordShadow> words, TileLayout from,
                                          TileLayout to);

}  // namespace twinwarp::sim::check::instrument
