// Thread block clusters. One worker owns a whole cluster, so its barrier orders memory by itself.
#include "backend_sim/lift/cluster.h"

#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/row.h"

namespace twinwarp::sim::lift::instructions::cluster {
namespace {

Value window_of(const Operands& in) {
  const Value base = in.has("shared::cluster") ? in.builder.u64(0) : generic_base(in.builder, ptx::Space::kShared);
  return base.to(in.a.type());
}

Results lift_mapa(const Operands& in) { return window_of(in) + in_block_of_rank(in.a - window_of(in), in.b); }
Results lift_getctarank(const Operands& in) { return rank_of(in.a - window_of(in)); }

Results lift_arrive(const Operands& in) {
  Builder& builder = in.builder;
  builder.call_native("cluster_arrive", NativeKind::kSideEffects, arrive_in_cluster, builder.block(),
                      builder.thread_index());
  return {};
}

Results lift_wait(const Operands& in) {
  Builder& builder = in.builder;
  const BlockRef poll = builder.new_block(), sleep = builder.new_block(), done = builder.new_block();
  builder.jump(poll);
  builder.enter(poll);
  const Value is_complete = builder.call_native("poll_cluster", NativeKind::kPoll, has_cluster_arrived, builder.block(),
                                                builder.thread_index());
  builder.branch(is_complete != 0, done, sleep);
  builder.enter(sleep);
  builder.yield();
  builder.jump(poll);
  builder.enter(done);
  return {};
}

constexpr Row kRows[] = {
    {"mapa{.shared::cluster}.u32|u64 d, a, b:u32", lift_mapa, ShadowRule::kAddressMapping},
    {"getctarank{.shared::cluster}.u32|u64 d:u32, a", lift_getctarank, ShadowRule::kArithmetic},
    {"barrier.cluster.arrive{.release|relaxed}{.aligned}", lift_arrive, ShadowRule::kClusterBarrier,
     Effect::kSideEffects},
    {"barrier.cluster.wait{.acquire}{.aligned}", lift_wait, ShadowRule::kClusterBarrier, Effect::kSideEffects},
};

}  // namespace

Family family() { return {"Clusters", kRows}; }

}  // namespace twinwarp::sim::lift::instructions::cluster
