// The vectorised forms of dense MMAs. A result of false means that some values need the scalar model.
#pragma once

#include "backend_sim/tensor/dot_product.h"
#include "backend_sim/tensor/matrices.h"
#include "backend_sim/x86/vector_dispatch.h"

namespace twinwarp::sim::tensor {

constexpr unsigned kMaxFloatDepth = 32;
constexpr unsigned kBandColumns = 4;  // These columns share each load of A.

// C and D must have the same type.
bool multiply_float_bands(const Mma& mma, const Matrices<std::uint32_t>& matrices, const Steps& steps,
                          cpu::Vectors vectors);
// The same, several times as fast for a large MMA, if no number is huge or tiny. k must be kMaxFloatDepth.
bool multiply_moderate_bands(const Mma& mma, const Matrices<std::uint32_t>& matrices, const Steps& steps,
                             cpu::Vectors vectors);
void multiply_integer_bands(const Mma& mma, const Matrices<std::uint32_t>& matrices, cpu::Vectors vectors);

}  // namespace twinwarp::sim::tensor
