// A block's position in its cluster, and the addresses of distributed shared memory.
#pragma once

#include "backend_sim/lift/vocabulary.h"

namespace twinwarp::sim::lift {

Value cluster_size(Builder& builder, unsigned axis);
Value position_in_cluster(Builder& builder, unsigned axis);
Value cluster_rank(Builder& builder);

// These take an address in `.shared::cluster`.
Value rank_of(Value address);
Value in_block_of_rank(Value address, Value rank);

}  // namespace twinwarp::sim::lift
