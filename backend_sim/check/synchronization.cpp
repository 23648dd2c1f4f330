// Barriers of all kinds.
#include <bit>

#include "backend_sim/check/races.h"

namespace twinwarp::sim::check {

// Of the warp collectives, only __syncwarp() orders memory.
void BlockChecks::on_collective(unsigned warp, std::uint32_t members, std::uint32_t live) {
  if (threads_[warp * kWarpSize + std::countr_zero(members)].sync_kind == SyncKind::kWarpSync)
    order_.sync_lanes(warp, members, members == live);
}

void BlockChecks::report_divergence(std::uint32_t thread, std::uint32_t other, std::uint32_t other_site) {
  const Sites& sites = checker_.sites;
  // The compiler may duplicate a barrier where it knows that a warp never mixes the copies.
  if (thread / kWarpSize != other / kWarpSize &&
      sites.first_on_same_line(threads_[thread].site) == sites.first_on_same_line(other_site))
    return;
  launch_->findings.add(FindingKind::kBarrierDivergence, threads_[thread].site, other_site, [&] {
    Record waiting = record_of(other, {});
    waiting.site = other_site;
    return backend::Finding{
        .message = "threads that must reach the same barrier instruction wait at different ones",
        .places = {here(thread, Role::kWaits), place_of(waiting, launch_->task.get(), Role::kAnotherWaits)}};
  });
}

void BlockChecks::on_barrier_arrive(unsigned barrier, unsigned warp, std::uint32_t lanes) {
  const std::uint32_t leader = warp * kWarpSize + std::countr_zero(lanes);
  const Thread& first = threads_[leader];
  for (std::uint32_t rest = first.sync_kind >= SyncKind::kWarpAligned ? lanes : 0; rest != 0; rest &= rest - 1) {
    const std::uint32_t thread = warp * kWarpSize + std::countr_zero(rest);
    if (threads_[thread].site != first.site) report_divergence(thread, leader, first.site);
  }
  Barrier& state = barriers_[barrier];
  if (first.sync_kind == SyncKind::kBlockAligned) {
    if (state.site != 0 && state.site != first.site) report_divergence(leader, state.first_thread, state.site);
    state.first_thread = leader;
    state.site = first.site;
  }
  order_.sync_lanes(warp, lanes, true);
  if (first.sync_kind != SyncKind::kBlockAligned) state.arrived |= order_.release_warp(warp);
}

void BlockChecks::on_barrier_release(unsigned barrier, std::uint32_t waiting_warps, bool are_all_live) {
  const Barrier state = std::exchange(barriers_[barrier], {});
  if (are_all_live || state.site != 0) return order_.sync_block();
  for (; waiting_warps != 0; waiting_warps &= waiting_warps - 1)
    order_.acquire_warp(std::countr_zero(waiting_warps), state.arrived);
}

void BlockChecks::on_cluster_arrive(std::uint32_t thread) {
  cluster_->arrivals[threads_[thread].cluster_phase ^= 1] |= order_.release(thread);
}

void BlockChecks::on_cluster_wait(std::uint32_t thread) {
  order_.acquire(thread, cluster_->arrivals[threads_[thread].cluster_phase]);
}

// Every other operation must be ordered after mbarrier.init.
void BlockChecks::on_mbarrier_access(std::uint32_t thread, std::uint64_t address, bool initialises) {
  const AccessForm form{.space = static_cast<std::uint32_t>(Space::kShared),
                        .bytes = 4,
                        .whole_bytes = 8,
                        .is_store = initialises,
                        .is_strong = !initialises};
  const Target target = locate(thread, form, address, 0, /*reports=*/true);
  if (target.shadow == nullptr) return;
  check_races(target, record_of(thread, form), form.bytes, false);
  if (initialises) on_native_write(thread, Space::kShared, address, form.whole_bytes);
}

void BlockChecks::on_mbarrier_signal(std::uint32_t thread, observe::MbarrierId mbarrier) {
  cluster_->mbarriers[mbarrier].arrived |= order_.release(thread);
}

void BlockChecks::on_mbarrier_phase_end(observe::MbarrierId mbarrier) {
  ClusterChecks::Mbarrier& state = cluster_->mbarriers[mbarrier];
  state.passed = state.arrived;
}

void BlockChecks::on_mbarrier_wait(std::uint32_t thread, observe::MbarrierId mbarrier) {
  order_.acquire(thread, cluster_->mbarriers[mbarrier].passed);
}

}  // namespace twinwarp::sim::check
