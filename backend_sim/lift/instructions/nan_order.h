// If several f64 operands are NaNs, a GPU propagates a specific one, whereas the host may pick any. These functions
// replace the others with zeros. They leave narrower operands alone.
#pragma once

#include "backend_sim/lift/row.h"

namespace twinwarp::sim::lift::instructions {

void select_nan_operand(const Operands& in, Value& a, Value& b);
void select_nan_operand(const Operands& in, Value& a, Value& b, Value& addend);

}  // namespace twinwarp::sim::lift::instructions
