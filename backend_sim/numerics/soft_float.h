// IEEE 754 arithmetic on bit patterns, using only integers, for any format with an infinity and any rounding mode. NaNs
// follow the GPU: f64 propagates a quieted operand, and other formats return Format::nan().
#pragma once

#include <cstdint>

#include "backend_sim/numerics/format.h"

namespace twinwarp::sim::numerics {

using Bits = std::uint64_t;

Bits add(Format format, Bits a, Bits b, Rounding rounding);
Bits multiply(Format format, Bits a, Bits b, Rounding rounding);
Bits multiply_add(Format format, Bits a, Bits b, Bits c, Rounding rounding);
Bits divide(Format format, Bits a, Bits b, Rounding rounding);
Bits square_root(Format format, Bits a, Rounding rounding);

// These ignore a NaN operand, and order -0 below +0.
Bits minimum(Format format, Bits a, Bits b);
Bits maximum(Format format, Bits a, Bits b);

}  // namespace twinwarp::sim::numerics
