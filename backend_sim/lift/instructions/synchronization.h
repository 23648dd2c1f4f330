#pragma once

#include "backend_sim/lift/row.h"

namespace twinwarp::sim::lift::instructions::synchronization {

// A `.sync.aligned` access belongs to the whole warp: it is ordered after every lane's earlier accesses, and before
// their later ones. So it needs a collective on each side. This one is for a side that has no other.
void sync_warp(const Operands& in);

}  // namespace twinwarp::sim::lift::instructions::synchronization
