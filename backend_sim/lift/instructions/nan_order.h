// Of several NaN operands in f64, a GPU passes on a certain one, and the host any. These turn the others into zeros,
// and leave narrower operands alone.
#pragma once

#include "backend_sim/lift/table.h"

namespace twinwarp::sim {

void keep_one_nan(const Operands& in, Value& a, Value& b);
void keep_one_nan(const Operands& in, Value& a, Value& b, Value& addend);

}  // namespace twinwarp::sim
