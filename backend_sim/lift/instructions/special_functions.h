// The special function unit: f32 in and out. These are within PTX's bounds on error and have the hardware's special
// values, but not its last bits. They are not meant for subnormal inputs or results, which callers scale or flush.
#pragma once

#include "lift/ir/value.h"

namespace twinwarp::sim::sfu {

Value reciprocal(Value x);
Value root(Value x);
Value reciprocal_root(Value x);
Value exp2(Value x);
Value log2(Value x);
Value sin(Value x);
Value cos(Value x);
Value tanh(Value x);

}  // namespace twinwarp::sim::sfu
