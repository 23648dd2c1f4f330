// Arrays whose elements are only permuted from one execution order to another.
#pragma once

#include "core/compare/cells.h"

namespace twinwarp::internal::compare {

// Whether the trials have the same elements, in more than one order.
bool is_permuted(const SampledArray& array, std::size_t element_bytes);

// Moves replayed elements to their recorded positions, as far as the trials move elements between those cells.
void excuse_permutation(const SampledArray& array, std::size_t element_bytes);

}  // namespace twinwarp::internal::compare
