// The ways in which a warp holds tiles of 8 by 8 halves, between which ldmatrix, stmatrix and movmatrix move them.
#pragma once

#include "backend_sim/tensor/fragment.h"

namespace twinwarp::sim::tensor {

// One half of one lane's word.
struct HalfPosition {
  unsigned word, lane, half;
};

// Where the warp holds a matrix element: in a fragment of one word, or in a row of four words in each of eight lanes.
using Distribution = HalfPosition (*)(unsigned matrix, Coordinate cell);
constexpr HalfPosition in_fragment(unsigned matrix, Coordinate cell) {
  return {matrix, cell.row * 4 + cell.column / 2, cell.column % 2};
}
constexpr HalfPosition in_transposed_fragment(unsigned matrix, Coordinate cell) {
  return in_fragment(matrix, {cell.column, cell.row});
}
constexpr HalfPosition in_rows(unsigned matrix, Coordinate cell) {
  return {cell.column / 2, matrix * 8 + cell.row, cell.column % 2};
}

}  // namespace twinwarp::sim::tensor
