// The arithmetic of an MMA, on unpacked matrices.
#pragma once

#include "backend_sim/model/device_model.h"
#include "backend_sim/tensor/matrices.h"
#include "backend_sim/x86/vector_dispatch.h"

namespace twinwarp::sim::tensor {

// The scalar reference model, one dot product at a time.
template <class Word>
void multiply_by_elements(const model::TensorCores& cores, const Mma& mma, const Matrices<Word>& matrices);

// Computes the same bits, a band of rows at a time. Returns false, with D undefined, for a rare form or for rare
// values: infinities, NaNs, and subnormal f32 sums.
bool multiply_by_bands(const model::TensorCores& cores, const Mma& mma, const Matrices<std::uint32_t>& matrices,
                       cpu::Vectors vectors);

}  // namespace twinwarp::sim::tensor
