// Barriers of all kinds, and the faults that end a launch.
#include <bit>
#include <set>

#include "backend_sim/check/races.h"

namespace twinwarp::sim::check {

// A shuffle or a vote orders no memory.
void BlockChecks::meet_lanes(unsigned warp, std::uint32_t members, std::uint32_t live) {
  if (threads_[warp * kWarpSize + std::countr_zero(members)].meeting == Meeting::kWarpSync)
    order_.sync_lanes(warp, members, members == live);
}

void BlockChecks::report_divergence(std::uint32_t thread, std::uint32_t other, std::uint32_t other_site) {
  const Sites& sites = checker_.sites;
  // A compiler may copy a barrier where it knows that the copies are never mixed.
  if (thread / kWarpSize != other / kWarpSize &&
      sites.first_on_same_line(threads_[thread].site) == sites.first_on_same_line(other_site))
    return;
  launch_->findings.add(backend::FindingKind::kBarrierDivergence, threads_[thread].site, other_site, [&] {
    Record waiting = record_of(other, {});
    waiting.site = other_site;
    return backend::Finding{.message = "threads that must all reach one barrier wait at different ones",
                            .places = {here(thread, backend::Role::kWaits),
                                       place_of(waiting, launch_->task.get(), backend::Role::kAnotherWaits)}};
  });
}

void BlockChecks::arrive(unsigned barrier, unsigned warp, std::uint32_t lanes) {
  const std::uint32_t leader = warp * kWarpSize + std::countr_zero(lanes);
  const Thread& first = threads_[leader];
  for (std::uint32_t rest = first.meeting >= Meeting::kWarpAligned ? lanes : 0; rest != 0; rest &= rest - 1) {
    const std::uint32_t thread = warp * kWarpSize + std::countr_zero(rest);
    if (threads_[thread].site != first.site) report_divergence(thread, leader, first.site);
  }
  Barrier& state = barriers_[barrier];
  if (first.meeting == Meeting::kBlockAligned) {
    if (state.site != 0 && state.site != first.site) report_divergence(leader, state.first_thread, state.site);
    state.first_thread = leader;
    state.site = first.site;
  }
  order_.sync_lanes(warp, lanes, true);
  if (first.meeting != Meeting::kBlockAligned) state.arrived |= order_.release_warp(warp);
}

void BlockChecks::pass(unsigned barrier, std::uint32_t waiting_warps, bool are_all_that_live) {
  const Barrier state = std::exchange(barriers_[barrier], {});
  if (are_all_that_live || state.site != 0) return order_.sync_block();
  for (; waiting_warps != 0; waiting_warps &= waiting_warps - 1)
    order_.acquire_warp(std::countr_zero(waiting_warps), state.arrived);
}

void BlockChecks::arrive_in_cluster(std::uint32_t thread) {
  cluster_->arrivals[threads_[thread].cluster_phase ^= 1] |= order_.release(thread);
}

void BlockChecks::pass_in_cluster(std::uint32_t thread) {
  order_.acquire(thread, cluster_->arrivals[threads_[thread].cluster_phase]);
}

// Each other operation must come after the one that initialises it.
void BlockChecks::touch_mbarrier(std::uint32_t thread, std::uint64_t address, bool initialises) {
  const AccessForm form{.space = static_cast<std::uint32_t>(Space::kShared),
                        .bytes = 4,
                        .whole_bytes = 8,
                        .is_store = initialises,
                        .is_strong = !initialises};
  const Target target = locate(thread, form, address, 0, /*reports=*/true);
  if (target.shadow == nullptr) return;
  check_races(target, record_of(thread, form), form.bytes, false);
  if (initialises) set_bytes(thread, Space::kShared, address, form.whole_bytes);
}

void BlockChecks::report_fault(backend::FindingKind kind, const std::string& cause,
                               std::span<const std::uint32_t> threads) {
  constexpr std::size_t kMaxPlaces = 8;
  if (threads.size() == 1 && threads_[threads[0]].has_strayed) return;
  launch_->findings.add(kind, ~0U, 0, [&] {
    backend::Finding finding{.message = cause};
    if (kind == backend::FindingKind::kOutOfBounds && threads_[threads[0]].missed_block_at == threads_[threads[0]].site)
      finding.message = "an access to the shared memory of a block that has exited";
    std::set<std::uint32_t> lines;
    for (const std::uint32_t thread : threads) {
      if (lines.size() == kMaxPlaces || !lines.insert(checker_.sites.first_on_same_line(threads_[thread].site)).second)
        continue;
      finding.places.push_back(
          here(thread, kind == backend::FindingKind::kDeadlock ? backend::Role::kWaits : backend::Role::kFailed));
    }
    return finding;
  });
}

}  // namespace twinwarp::sim::check
