// The vector forms of dense products. Those that give false have met values that they leave to the scalar model.
#pragma once

#include "backend_sim/lift/runtime/dense_product.h"
#include "backend_sim/lift/runtime/dot_product.h"

namespace twinwarp::sim {

constexpr unsigned kLongestFloatRow = 32;

// C and D have one type. Of a step's products with 25 kept bits, at most 16 are not zero.
bool multiply_float_bands(const Product& product, const Matrices<std::uint32_t>& matrices, const Steps& steps,
                          numerics::Vectors vectors);
void multiply_integer_bands(const Product& product, const Matrices<std::uint32_t>& matrices, numerics::Vectors vectors);
// To nearest.
bool multiply_double_bands(const Product& product, const Matrices<std::uint64_t>& matrices, numerics::Vectors vectors);

}  // namespace twinwarp::sim
