// The one collective behind mma, wmma and wgmma.
#pragma once

#include "backend_sim/lift/ir/builder.h"
#include "backend_sim/lift/runtime/fragment.h"

namespace twinwarp::sim {

// Each matrix is a lane's distinct words, or the two words of a descriptor.
struct ProductInputs {
  Values a, b, c;
  Value metadata;  // Of a sparse A.
  Value adds_c;    // A predicate. Without one, C is added.
};

// Gives the words of D.
Values multiply_matrices(Builder& builder, const Product& product, const ProductInputs& inputs, unsigned line);

}  // namespace twinwarp::sim
