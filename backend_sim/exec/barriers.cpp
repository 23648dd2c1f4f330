#include "backend_sim/exec/barriers.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "backend_sim/host/trap.h"

namespace twinwarp::sim::exec {
namespace {

enum Row { kId, kThreads, kVote };

}  // namespace

void Barriers::reset() {
  for_each_lane(std::exchange(used_, 0), [&](unsigned id) {
    Barrier& barrier = barriers_[id];
    for (Barrier::Gathering& gathering : barrier.gathering) {
      gathering.lanes = 0;
      gathering.strands.clear();
    }
    barrier.waiting.clear();
    barrier.warps = barrier.votes = 0;
  });
}

void Barriers::arrive(Strand& strand) {
  const WaitSite& site = strands_.site_of(strand);
  const auto operand = [&](Row row, unsigned lane) {
    return site.operands ? strand.row(row, strands_.plan().width)[lane] : 0;
  };
  const unsigned leader = first_lane(strand.lanes);
  const std::uint32_t id = operand(kId, leader);
  const std::uint32_t threads = operand(kThreads, leader);
  if (id >= barriers_.size() || threads % kWarpSize != 0) {
    host::Trap::raise(
        {Code::kIllegalInstruction,
         fmt::format(
             "invalid barrier {} for {} threads: the id must be below 16, and the thread count a multiple of 32", id,
             threads),
         strand.first_thread + leader});
  }

  used_ |= 1U << id;
  Barrier& barrier = barriers_[id];
  barrier.threads = threads;
  Barrier::Gathering& gathering = barrier.gathering[warp_of(strand)];
  gathering.lanes |= in_warp(strand, strand.lanes);
  gathering.strands.push_back(&strand);
  settle(barrier, warp_of(strand));
}

void Barriers::after_exit(unsigned warp) {
  for_each_lane(used_, [&](unsigned id) { settle(barriers_[id], warp); });
}

void Barriers::settle(Barrier& barrier, unsigned warp) {
  Barrier::Gathering& gathering = barrier.gathering[warp];
  if (gathering.lanes != 0 && gathering.lanes == strands_.live_lanes(warp)) {
    ++barrier.warps;
    observers_.notify(&observe::BlockObserver::on_barrier_arrive, &barrier - barriers_.data(), warp, gathering.lanes);
    for (Strand* strand : gathering.strands) {
      const BarrierMode mode = strands_.site_of(*strand).mode;
      if (mode == BarrierMode::kCount) {
        const std::uint32_t* votes = strand->row(kVote, strands_.plan().width);
        for_each_lane(strand->lanes, [&](unsigned lane) { barrier.votes += votes[lane]; });
      }
      mode == BarrierMode::kArrive ? strands_.make_ready(*strand) : barrier.waiting.push_back(strand);
    }
    gathering.lanes = 0;
    gathering.strands.clear();
  }

  // PTX releases a barrier that waits only for threads that have exited.
  const std::uint32_t expected = barrier.threads ? barrier.threads / kWarpSize : strands_.warps();
  const bool only_exited_are_missing = expected <= strands_.warps() && barrier.warps >= strands_.live_warps();
  if (barrier.warps != 0 && (barrier.warps == expected || only_exited_are_missing)) release(barrier);
}

void Barriers::release(Barrier& barrier) {
  if (!observers_.empty()) {
    std::uint32_t warps = 0;
    for (const Strand* strand : barrier.waiting) warps |= 1U << warp_of(*strand);
    observers_.notify(&observe::BlockObserver::on_barrier_release, &barrier - barriers_.data(), warps,
                      std::cmp_equal(std::popcount(warps), strands_.live_warps()));
  }
  const unsigned width = strands_.plan().width;
  for (Strand* strand : barrier.waiting) {
    const WaitSite& site = strands_.site_of(*strand);
    if (site.results) std::fill_n(strand->row(site.operands, width), width, barrier.votes);
    strands_.make_ready(*strand);
  }
  barrier.waiting.clear();
  barrier.warps = barrier.votes = 0;
}

}  // namespace twinwarp::sim::exec
