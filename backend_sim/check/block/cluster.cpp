#include "backend_sim/check/block/cluster.h"

namespace twinwarp::sim::check {
namespace {

using Signals = ClusterChecks::Meeting::Signals;

// A relaxed arrival, or one whose scope leaves out the owner, releases only what an earlier fence has.
void release_into(Signals& signals, const SyncState& given, SyncForm form, bool is_near) {
  SyncState& reached = is_near ? signals.near : signals.far;
  if (!form.is_relaxed && (is_near || form.scope != SyncScope::kBlock)) return void(reached |= given);
  reached.known |= given.fenced.at(is_near ? SyncScope::kBlock : SyncScope::kCluster);
  signals.near.known |= given.known.as_executed();
}

// What such a wait does not acquire, a later fence does.
SyncState acquired_from(const Signals& signals, SyncForm form) {
  SyncState state;
  const auto take = [&](const SyncState& given, SyncScope scope) {
    if (!form.is_relaxed && scope <= form.scope) return void(state |= given);
    state.pending.at(scope) |= given.known;
    state.known |= given.known.as_executed();
  };
  take(signals.near, SyncScope::kBlock);
  take(signals.far, SyncScope::kCluster);
  return state;
}

}  // namespace

ClusterChecks::Meeting& ClusterChecks::barrier(unsigned parity) {
  if (!barrier_) barrier_ = std::make_unique<std::array<Meeting, 2>>();
  return (*barrier_)[parity];
}

void ClusterChecks::add(const Batch& next) {
  if (next.block == batch_.block && next.meeting == batch_.meeting && next.waits == batch_.waits &&
      next.lanes.warp == batch_.lanes.warp) {
    batch_.lanes.mask |= next.lanes.mask;
    return;
  }
  settle();
  batch_ = next;
}

void ClusterChecks::run(const Batch& batch) {
  HappensBefore& order = batch.block->order;
  Meeting& meeting = *batch.meeting;
  if (!batch.waits)
    return release_into(meeting.arrived, order.release(batch.lanes), batch.form, meeting.owner == batch.block);
  order.acquire(batch.lanes, acquired_from(meeting.owner != nullptr ? meeting.passed : meeting.arrived, batch.form));
}

}  // namespace twinwarp::sim::check
