#pragma once

#include "backend_sim/lift/table.h"

namespace twinwarp::sim {

// A `.sync.aligned` access is the whole warp's: it comes after what any lane did before, and before what any does next.
// So a collective must stand on each side of it, and this is the one for a side that has none.
void sync_warp(const Operands& in);

}  // namespace twinwarp::sim
