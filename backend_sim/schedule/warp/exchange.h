// The common collectives as vector code, for when all of their members are in one strand.
#pragma once

#include "backend_sim/schedule/warp/lanes.h"

namespace twinwarp::sim {

// Its lanes all name the same members, and it has a vector form.
bool can_exchange(const CollectiveCall& collective, const Divergence& divergence);

// Whether one that can be exchanged gives every member the same result.
bool is_broadcast(const CollectiveCall& collective, const Divergence& divergence);

// The results where the members are the lanes of `mask`: scalars for a broadcast, and else vectors.
Lanes::Values exchange(Lanes& lanes, const CollectiveCall& collective, llvm::Value* mask, VectorUnit unit);

}  // namespace twinwarp::sim
