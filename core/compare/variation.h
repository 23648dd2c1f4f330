// Decides which differences in one array have a kind and a size that also occur between its trials.
#pragma once

#include "core/compare/cells.h"
#include "ptx/analysis/behaviour.h"

namespace twinwarp::internal::compare {

// Which kinds of difference the trials can explain.
struct VariationRule {
  // Floats may differ by this multiple of their range in the trials. 0: not at all.
  double range_factor = 0;
  bool allows_permutation = false;  // An array's elements may be permuted.
  bool allows_any_variation = false;
};

// Overwrites each replayed cell that the rule explains with its recorded value.
void excuse(const SampledArray& array, const ptx::Behaviour& behaviour, const VariationRule& rule);

}  // namespace twinwarp::internal::compare
