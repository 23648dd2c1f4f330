// A block's place in its cluster, and the addresses by which its peers reach its shared memory.
#pragma once

#include "backend_sim/lift/ir/builder.h"

namespace twinwarp::sim {

Value cluster_size(Builder& builder, unsigned axis);
Value place_in_cluster(Builder& builder, unsigned axis);
Value cluster_rank(Builder& builder);

// Of an address in `.shared::cluster`.
Value rank_of(Value address);
Value in_block_of_rank(Value address, Value rank);

}  // namespace twinwarp::sim
