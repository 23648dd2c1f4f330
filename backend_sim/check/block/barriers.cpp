#include "backend_sim/check/block/barriers.h"

namespace twinwarp::sim::check {

void Barriers::start() {
  barriers_ = {};
  synced_lanes_ = {};
}

void Barriers::note_collective(WarpLanes members, std::uint32_t live) {
  if (block_.sites.of(members.first_thread()).form.kind != SyncForm::kWarpSync) return;
  block_.order.sync_lanes(members, members.mask == live);
  synced_lanes_[members.warp] |= members.mask;
}

void Barriers::after_warp_sync(std::uint32_t first_thread, std::uint32_t lanes, const StrandOperands& masks) {
  const WarpLanes active = WarpLanes::of(first_thread, lanes);
  std::uint32_t rest = active.mask & ~synced_lanes_[active.warp];
  synced_lanes_[active.warp] &= ~active.mask;
  while (rest != 0) {
    const auto members = masks.at<std::uint32_t>(0, std::countr_zero(rest) - first_thread % kWarpSize);
    block_.order.sync_lanes({active.warp, members & rest}, members == ~0U);
    rest &= ~members & (rest - 1);
  }
}

void Barriers::report_divergence(std::uint32_t thread, std::uint32_t other, std::uint32_t other_site) {
  const std::uint32_t site = block_.sites.of(thread).site;
  // The compiler duplicates a barrier only where it knows that a warp never mixes the copies.
  if (thread / kWarpSize != other / kWarpSize && Checker::get().sites.may_be_copies(site, other_site)) return;
  block_.launch->findings.add(
      {FindingKind::kBarrierDivergence, backend::Finding::kWholeKernel, site, other_site, block_.order.block()}, [&] {
        Record waiting = block_.record_of(other);
        waiting.site = other_site;
        return backend::Finding{
            .message = "threads that must reach the same barrier instruction wait at different ones",
            .places = {block_.here(thread, Role::kWaits),
                       place_of(waiting, block_.launch->task.get(), Role::kAnotherWaits)}};
      });
}

void Barriers::arrive(unsigned barrier, WarpLanes lanes) {
  const std::uint32_t leader = lanes.first_thread();
  const auto [site, form] = block_.sites.of(leader);
  if (form.kind >= SyncForm::kWarpAligned && !block_.sites.are_together(lanes)) {
    for_each_bit(lanes.mask, [&, site = site](unsigned lane) {
      const std::uint32_t thread = lanes.warp * kWarpSize + lane;
      if (block_.sites.of(thread).site != site) report_divergence(thread, leader, site);
    });
  }
  Barrier& state = barriers_[barrier];
  if (form.kind == SyncForm::kBlockAligned) {
    if (state.site != 0 && state.site != site) report_divergence(leader, state.first_thread, state.site);
    state.first_thread = leader;
    state.site = site;
  }
  block_.order.sync_lanes(lanes, true);
  if (!form.only_arrives) return void(state.waiting_warps |= 1U << lanes.warp);
  if (!state.left) state.left = std::make_unique<SyncState>();
  *state.left |= block_.order.release_warp(lanes.warp);
}

void Barriers::release(unsigned barrier, std::uint32_t waiting_warps, bool are_all_live) {
  const Barrier state = std::exchange(barriers_[barrier], {});
  if (are_all_live || state.site != 0) {
    block_.phase.end_phase();
    block_.warps_that_polled = 0;
    return block_.order.sync_block();
  }
  SyncState all = state.left ? *state.left : SyncState();
  for_each_bit(state.waiting_warps, [&](unsigned warp) { all |= block_.order.release_warp(warp); });
  for_each_bit(waiting_warps, [&](unsigned warp) { block_.order.acquire_warp(warp, all); });
}

}  // namespace twinwarp::sim::check
