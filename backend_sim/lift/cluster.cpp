#include "backend_sim/lift/cluster.h"

#include <cstddef>

namespace twinwarp::sim::lift {

Value cluster_size(Builder& builder, unsigned axis) {
  return builder.context_field(kU32, offsetof(BlockContext, cluster_size) + axis * sizeof(std::uint32_t));
}

Value position_in_cluster(Builder& builder, unsigned axis) {
  const Value id = builder.context_field(kU32, offsetof(BlockContext, block_id) + axis * sizeof(std::uint32_t));
  return id % cluster_size(builder, axis);
}

Value cluster_rank(Builder& builder) {
  const Value row = position_in_cluster(builder, 2) * cluster_size(builder, 1) + position_in_cluster(builder, 1);
  return row * cluster_size(builder, 0) + position_in_cluster(builder, 0);
}

Value rank_of(Value address) {
  const Value step = (address / kClusterStep).to(kU32);
  return select(step == 0, cluster_rank(address.builder()), step - 1);
}

// A block's own memory keeps its usual address, as on the hardware.
Value in_block_of_rank(Value address, Value rank) {
  const Value step = select(rank == cluster_rank(address.builder()), 0, rank + 1);
  return address % kClusterStep + step.to(address.type()) * kClusterStep;
}

}  // namespace twinwarp::sim::lift
