// The instruction that each thread of a block is at.
#pragma once

#include "backend_sim/check/order/happens_before.h"
#include "backend_sim/check/report/sites.h"

namespace twinwarp::sim::check {

class ThreadSites {
 public:
  struct Position {
    std::uint32_t site = 0;
    SyncForm form;
  };

  explicit ThreadSites(Sites& sites) : sites_(sites) {}

  void start(std::uint32_t first_site, std::uint32_t threads);

  // Returns the site.
  std::uint32_t note(WarpLanes lanes, std::uint32_t line, SyncForm form) {
    std::uint32_t site = first_site_ + line;
    if (has_calls_) site = in_call(callers_[lanes.first_thread()], site);
    Warp& warp = warps_[lanes.warp];
    for_each_bit(warp.lanes & ~lanes.mask, [&](unsigned lane) { warp.of_lane[lane] = warp.latest; });
    warp.lanes = lanes.mask;
    warp.latest = {site, form};
    latest_ = lanes;
    return site;
  }

  const Position& of(std::uint32_t thread) const {
    const Warp& warp = warps_[thread / kWarpSize];
    return (warp.lanes >> thread % kWarpSize & 1) != 0 ? warp.latest : warp.of_lane[thread % kWarpSize];
  }
  bool are_together(WarpLanes lanes) const { return (lanes.mask & ~warps_[lanes.warp].lanes) == 0; }
  WarpLanes latest() const { return latest_; }

  // Returns the lanes' previous caller.
  std::uint32_t set_caller(WarpLanes lanes, std::uint32_t caller);

 private:
  struct Warp {
    std::uint32_t lanes = 0;  // Those at `latest`.
    Position latest;
    std::array<Position, kWarpSize> of_lane;
  };

  std::uint32_t in_call(std::uint32_t caller, std::uint32_t site);

  Sites& sites_;
  std::uint32_t first_site_ = 0;
  WarpLanes latest_{0, 1};
  bool has_calls_ = false;
  std::array<Warp, kWarpSize> warps_;
  std::array<std::uint32_t, kWarpSize * kWarpSize> callers_{};
  std::array<std::pair<std::uint64_t, std::uint32_t>, 509> recent_calls_{};
};

}  // namespace twinwarp::sim::check
