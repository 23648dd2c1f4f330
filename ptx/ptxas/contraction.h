// FMA contraction, and the other choices of ptxas 13.0 that change floating-point results. The rules were found by
// experiment, and tests/ptx/ptxas checks them against the SASS of generated kernels.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "ptx/analysis/data_flow.h"

namespace twinwarp::ptx {

struct Fusion {
  std::uint32_t product;  // A `mul`, or an approximate `div` or `rcp`, which ends in a multiplication.
  bool is_first;          // The product is the sum's first input.
  bool is_negated;        // The product is negated before the addition.
};

// Keyed by the `add` or `sub`. The factors are the values at the multiplication: their registers may have changed
// since.
using Fusions = std::map<std::uint32_t, Fusion>;

// Whether the function has both a multiplication and an addition whose rounding is left to ptxas.
bool may_contract(const Function& function);
Fusions find_fusions(const Function& function);

// Does what ptxas does before it contracts, as far as that changes results: it cancels reciprocals of reciprocals,
// and unrolls the loops in which a product could then fuse into the next iteration.
void transform_as_ptxas(Function& function);

// Makes FMA contraction explicit: each contraction becomes an `fma.rn`, and every other operation gets `.rn`. Line
// numbers are preserved. Throws ParseError.
std::string with_explicit_contraction(std::string_view text);

// Whether an operand of `user` is a literal, a kernel's parameter or a `__constant__`, which takes no register.
bool is_constant_operand(const DataFlow& flow, std::uint32_t user, const Operand& operand);

}  // namespace twinwarp::ptx
