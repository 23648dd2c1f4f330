// Floating-point inputs and results: formats, rounding modes, `.ftz`, `.sat` and `.relu`.
#pragma once

#include "backend_sim/lift/row.h"

namespace twinwarp::sim::lift::instructions {

using numerics::Format;
using numerics::Rounding;

// The rounding mode in the modifiers, whether to a float or to an integer. The default is to nearest even.
Rounding rounding_of(const Operands& in);

// Flushes a subnormal to a zero of the same sign. `x` is a float, or the bits of one in `format`.
Value flush(Value x);
Value flush(Value x, Format format);

// Converts the bits of a narrow format to f32. An f32 or f64 is returned unchanged.
Value widen(Value x, Format format);
// Converts a float to the bits of a narrower format. With `finite`, overflow saturates to the largest finite value.
Value narrow(Value x, Format format, Rounding rounding, bool finite = false);

// The exact value is `rounded + error`.
struct ExactSum {
  Value rounded, error;
};
ExactSum exact_sum(Value a, Value b);

// Directed rounding, from the nearest f32 and a float with the sign of the exact value minus that f32.
Value from_nearest(Value near, Value shortfall, Rounding rounding);
// Rounds an f64, or a sum of two, in any mode.
Value to_single(ExactSum exact, Rounding rounding);
// Returns whichever of the two floats around the exact value has its last bit set. Rounding that to a narrower format
// is the same as rounding the exact value.
Value round_to_odd(ExactSum exact);

// An input as f32 or f64, after `.ftz`.
Value float_input(const Operands& in, Value x);
// Applies `.sat` and `.relu`.
Value clamp_result(const Operands& in, Value x);
// The hardware flushes a result that would be subnormal when rounded with an unbounded exponent. `doubled` is twice the
// exact value, rounded like `x`, and so has one more bit of precision.
Value flush_rounded(Value x, Value doubled);

// Converts an f32 or f64 to the instruction's result type, and applies all modifiers and the hardware's NaN. `doubled`
// is needed only under `.ftz`, where a tiny f32 may be inexact.
Value float_result(const Operands& in, Value x, Value doubled = {});

}  // namespace twinwarp::sim::lift::instructions
