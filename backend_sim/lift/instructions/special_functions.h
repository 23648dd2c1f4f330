// The special function unit, bit for bit: f32 in and out. It reads a subnormal as zero and gives none, except that tanh
// passes a small input on. Its NaN is 0x7fffffff.
#pragma once

#include "backend_sim/lift/ir/value.h"

namespace twinwarp::sim::sfu {

Value reciprocal(Value x);
Value root(Value x);
Value reciprocal_root(Value x);
Value exp2(Value x);
Value log2(Value x);
Value sin(Value x);  // With the multiplication by 1/2π that comes before the unit.
Value cos(Value x);
Value tanh(Value x);

// These take an f64 and give one, but read and write only the upper word.
Value upper_reciprocal(Value x);
Value upper_reciprocal_root(Value x);

}  // namespace twinwarp::sim::sfu
