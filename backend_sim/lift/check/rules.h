// How an instruction that only computes passes on what is known of its inputs.
#pragma once

#include "backend_sim/lift/check/shadows.h"
#include "backend_sim/lift/form.h"

namespace twinwarp::sim {

void pass_on_unset_bits(Shadows& shadows, const Operands& in, const Match& match);
void pass_on_anchor(Shadows& shadows, const Operands& in);

// A value from memory that could be a pointer is its own anchor.
Value anchor_of_loaded(Value value);

}  // namespace twinwarp::sim
