// Under -G, `x > 3 && i < n` branches on `x`, where optimised code computes both sides. If the right side alone decides
// the result, that branch has no effect, and `x` may be uninitialised.
#pragma once

#include "backend_sim/check/instrument/rule_table.h"

namespace twinwarp::sim::check::instrument {

// If the branch only skips such a right side, and that has no side effects, computes it. Returns whether its value
// differs from the one that the branch leaves. Otherwise the result does not exist.
Value short_circuit_matters(Routine& routine, const ptx::Instruction& branch);

}  // namespace twinwarp::sim::check::instrument
