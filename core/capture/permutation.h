// Arrays whose elements only change places from one order to another.
#pragma once

#include "core/capture/variation.h"

namespace twinwarp::internal {

// Whether the trials have the same elements, in more than one order.
bool is_permuted(const SampledArray& array, std::size_t element_bytes);

// Puts replayed elements where the recording has them, as far as the trials move elements between those cells.
void excuse_permutation(const SampledArray& array, std::size_t element_bytes);

}  // namespace twinwarp::internal
