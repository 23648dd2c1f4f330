// A product of any size, as the chain of MMAs that a library's kernel runs.
#pragma once

#include "backend_sim/model/device_model.h"
#include "core/backend_api/tensor_product.h"

namespace twinwarp::sim::tensor {

// The device must have tensor cores for the product's types.
void multiply_in_order(const model::TensorCores& cores, const backend::TensorProduct& product);

}  // namespace twinwarp::sim::tensor
