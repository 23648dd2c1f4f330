// How floats enter and leave an instruction: formats, roundings, `.ftz`, `.sat` and `.relu`.
#pragma once

#include "backend_sim/lift/table.h"

namespace twinwarp::sim {

using numerics::Format;
using numerics::Rounding;

// The mode that the modifiers name, to a float or to a whole number. With none it is to nearest even.
Rounding rounding_of(const Operands& in);

// A subnormal becomes a zero of its sign. `x` is a float, or the bits of one in `format`.
Value flush(Value x);
Value flush(Value x, Format format);

// Floats stay as they are, and the bits of a narrower format become f32.
Value widen(Value x, Format format);
// A float becomes the bits of a narrower format. With `finite`, what is too large becomes the greatest number.
Value narrow(Value x, Format format, Rounding rounding, bool finite = false);

// The exact value is `rounded + error`.
struct Sum {
  Value rounded, error;
};
Sum exact_sum(Value a, Value b);

// Rounds toward a side, given the nearest f32 and a float with the sign of the exact value less that one.
Value from_nearest(Value near, Value shortfall, Rounding rounding);
// Rounds an f64, or a sum of two, in any mode.
Value to_single(Sum exact, Rounding rounding);
// Of the two floats around the exact value, the one whose last bit is set. A narrower format rounds it as it would the
// exact value.
Value round_to_odd(Sum exact);

// An input as f32 or f64, after `.ftz`.
Value float_input(const Operands& in, Value x);
// Applies `.sat` and `.relu`.
Value clamp_result(const Operands& in, Value x);
// The hardware flushes a result that would be subnormal if it were rounded with no bound on its exponent. `doubled` is
// twice the exact value, rounded as `x` was, and so has that one more bit.
Value flush_rounded(Value x, Value doubled);

// An f32 or f64 as a result of the instruction's type, with all its modifiers applied and the hardware's NaN. `doubled`
// is only needed under `.ftz`, where a tiny f32 may be inexact.
Value float_result(const Operands& in, Value x, Value doubled = {});

}  // namespace twinwarp::sim
