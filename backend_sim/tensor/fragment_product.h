// The usual MMAs, computed on their fragments as they lie in a warp's registers.
#pragma once

#include "backend_sim/model/device_model.h"
#include "backend_sim/tensor/fragment.h"
#include "backend_sim/tensor/vectors/products.h"
#include "backend_sim/x86/vector_dispatch.h"

namespace twinwarp::sim::tensor {

using vectors::Fragments;

// Computes the bits of the scalar model. Returns false, with D undefined, for a rare form or for rare values:
// infinities, NaNs, and sums that are huge or tiny.
bool multiply_fragments(const model::TensorCores& cores, const Mma& mma, const Fragments& fragments,
                        cpu::Vectors vectors);

}  // namespace twinwarp::sim::tensor
