#include "backend_sim/exec/collectives.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "backend_sim/abi/matrix_calls.h"
#include "backend_sim/host/trap.h"

namespace twinwarp::sim::exec {
namespace {

void require_own_lane(const Strand& strand, unsigned lane, std::uint32_t members) {
  if (members >> lane & 1) return;
  host::Trap::raise({Code::kIllegalInstruction,
                     fmt::format("the mask {:#010x} of a warp collective does not include the calling lane", members),
                     warp_of(strand) * kWarpSize + lane, FaultKind::kBadMask});
}

}  // namespace

bool Collectives::run_alone(const BlockContext& block, Strand& strand, const WaitSite& site) {
  auto* rows = reinterpret_cast<LaneWords*>(strand.row(0, kWarpSize));
  const LaneWords& masks = rows[0];
  std::uint32_t differences = 0;
  for (const std::uint32_t mask : masks) differences |= mask ^ masks[0];
  if (differences == 0 && (masks[0] & strand.lanes) == strand.active) {
    site.run(block, strand.first_thread, strand.active, rows);
    return true;
  }

  const auto for_each_group = [&](const auto& body) {
    for (std::uint32_t left = strand.active; left != 0; left &= ~masks[first_lane(left)]) {
      require_own_lane(strand, first_lane(left), masks[first_lane(left)]);
      body(masks[first_lane(left)]);
    }
  };

  bool all_are_here = true;
  for_each_group([&](std::uint32_t mask) {
    std::uint32_t agreeing = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) agreeing |= std::uint32_t{masks[lane] == mask} << lane;
    all_are_here &= (mask & strand.lanes & ~(agreeing & strand.active)) == 0;
  });
  if (!all_are_here) return false;
  for_each_group([&](std::uint32_t mask) { site.run(block, strand.first_thread, mask & strand.active, rows); });
  return true;
}

std::uint32_t& Collectives::word(const Warp& warp, unsigned lane, unsigned row) const {
  const unsigned width = strands_.plan().width;
  return warp.strands[lane]->row(row, width)[lane & (width - 1)];
}

void Collectives::arrive(Strand& strand) {
  const unsigned index = warp_of(strand);
  Warp& warp = warps_[index];
  const std::uint32_t lanes = in_warp(strand, strand.lanes);
  for_each_lane(lanes, [&](unsigned lane) { warp.strands[lane] = &strand; });
  const WaitSite& site = strands_.site_of(strand);
  if (site.kind == WaitSite::Kind::kActiveMask) {
    warp.at_active_mask |= lanes;
    warps_at_active_mask_ |= 1U << index;
    return;
  }
  warp.at_collective |= lanes;
  for_each_lane(lanes, [&](unsigned lane) { require_own_lane(strand, lane, word(warp, lane, 0)); });
  for_each_lane(lanes, [&](unsigned lane) { try_group(index, lane); });
}

void Collectives::after_exit(unsigned warp) {
  for_each_lane(warps_[warp].at_collective, [&](unsigned lane) { try_group(warp, lane); });
}

void Collectives::try_group(unsigned index, unsigned lane) {
  Warp& warp = warps_[index];
  if ((warp.at_collective >> lane & 1) == 0) return;
  const std::uint32_t mask = word(warp, lane, 0);
  const std::uint32_t members = mask & strands_.live_lanes(index);
  if ((members & ~warp.at_collective) != 0) return;

  const WaitSite& site = strands_.site_of(*warp.strands[lane]);
  bool agree = true;
  std::uint32_t elsewhere = 0;
  for_each_lane(members, [&](unsigned member) {
    const WaitSite& other = strands_.site_of(*warp.strands[member]);
    agree &= word(warp, member, 0) == mask && other.callee == site.callee && other.matrix == site.matrix;
    if (site.matrix != nullptr && (other.line != site.line || other.constants != site.constants))
      elsewhere |= 1U << member;
  });
  if (!agree) return;
  if (elsewhere != 0) {
    host::Trap::raise({Code::kIllegalInstruction, std::string(builtins::kPartOfAWarp), index * kWarpSize + lane});
  }

  rows_.resize(site.operands + site.results + 1);
  for_each_lane(members, [&](unsigned member) {
    for (unsigned row = 1; row < site.operands; ++row) rows_[row][member] = word(warp, member, row);
  });
  auto* rows = reinterpret_cast<LaneWords*>(rows_.data());
  site.run(block_, index * kWarpSize, members, rows);
  for_each_lane(members, [&](unsigned member) {
    for (unsigned row = site.operands; row < site.operands + site.results; ++row) {
      word(warp, member, row) = rows_[row][member];
    }
  });
  observers_.notify(&observe::BlockObserver::on_collective, index, members, strands_.live_lanes(index));
  warp.at_collective &= ~members;
  wake(warp, members);
}

// Splits the lanes off if the rest of their strand still waits, since it may be waiting for them.
void Collectives::wake(Warp& warp, std::uint32_t lanes) {
  while (lanes != 0) {
    Strand& strand = *warp.strands[first_lane(lanes)];
    const std::uint32_t own = lanes >> strand.first_thread % kWarpSize & strand.lanes;
    lanes &= ~in_warp(strand, own);
    if (own != strand.lanes) observers_.notify(&observe::BlockObserver::on_split, 1U << warp_of(strand));
    strands_.make_ready(own == strand.lanes ? strand : strands_.split_off(strand, own));
  }
}

bool Collectives::has_mismatched_masks() const {
  bool found = false;
  for (unsigned index = 0; index < warps_.size(); ++index) {
    const Warp& warp = warps_[index];
    for_each_lane(warp.at_collective, [&](unsigned lane) {
      found |= (word(warp, lane, 0) & strands_.live_lanes(index) & ~warp.at_collective) == 0;
    });
  }
  return found;
}

bool Collectives::complete_active_masks() {
  const std::uint32_t indices = std::exchange(warps_at_active_mask_, 0);
  for_each_lane(indices, [&](unsigned index) {
    Warp& warp = warps_[index];
    while (warp.at_active_mask != 0) {
      const std::uint32_t site = warp.strands[first_lane(warp.at_active_mask)]->site;
      std::uint32_t together = 0;
      for_each_lane(warp.at_active_mask,
                    [&](unsigned lane) { together |= std::uint32_t{warp.strands[lane]->site == site} << lane; });
      for_each_lane(together, [&](unsigned lane) { *warp.strands[lane]->row(0, strands_.plan().width) = together; });
      warp.at_active_mask &= ~together;
      wake(warp, together);
    }
  });
  return indices != 0;
}

}  // namespace twinwarp::sim::exec
