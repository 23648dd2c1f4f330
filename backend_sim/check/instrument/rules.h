// How shadows propagate through the instructions that compute their result from their operands.
#pragma once

#include "backend_sim/check/instrument/shadows.h"

namespace twinwarp::sim::check::instrument {

void propagate_undefined_bits(Shadows& shadows, const Operands& in, const Match& match);
void propagate_anchor(Shadows& shadows, const Operands& in, ShadowRule rule);

// A value from memory that could be a pointer is its own anchor.
Value anchor_of_loaded(Value value);

}  // namespace twinwarp::sim::check::instrument
