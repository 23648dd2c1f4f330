// The lifter writes IR as C++ expressions, so all of its files use the names of ir/ unqualified.
#pragma once

#include "backend_sim/ir/builder.h"

namespace twinwarp::sim::lift {

using namespace ir;

}  // namespace twinwarp::sim::lift
