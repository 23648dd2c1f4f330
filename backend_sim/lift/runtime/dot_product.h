#pragma once

#include <optional>
#include <span>

#include "backend_sim/lift/runtime/fragment.h"
#include "backend_sim/numerics/tensor_core.h"

namespace twinwarp::sim {

numerics::Number decode(Element element, std::uint64_t bits);

// One element of D, as bits, from a row of A, the elements of B that meet it, and the bits of an element of C.
using Factors = std::span<const numerics::Number>;
using DotProduct = std::uint64_t (*)(const Product& product, Factors a, Factors b, std::uint64_t c);

DotProduct dot_product_of(const Product& product);

// How a product of floats is summed, where that is by nothing but the tensor cores' adder.
struct Steps {
  numerics::Adder adder;
  unsigned length;
};

std::optional<Steps> steps_of(const Product& product);

}  // namespace twinwarp::sim
