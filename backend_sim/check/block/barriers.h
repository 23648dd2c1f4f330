// The barriers of one block and of its warps.
#pragma once

#include "backend_sim/check/block/block_state.h"

namespace twinwarp::sim::check {

class Barriers {
 public:
  explicit Barriers(BlockState& block) : block_(block) {}

  void start();

  void arrive(unsigned barrier, WarpLanes lanes);
  void release(unsigned barrier, std::uint32_t waiting_warps, bool are_all_live);

  // Of the warp collectives, only __syncwarp() orders memory. It is reported either when its last lane arrives, or, if
  // no lane had to wait, only after it.
  void note_collective(WarpLanes members, std::uint32_t live);
  void after_warp_sync(std::uint32_t first_thread, std::uint32_t lanes, const StrandOperands& masks);

 private:
  struct Barrier {
    std::uint32_t waiting_warps = 0;
    std::uint32_t first_thread = 0, site = 0;  // For an aligned barrier: the latest warp to arrive.
    std::unique_ptr<SyncState> left;           // By the warps that have arrived and gone on.
  };

  void report_divergence(std::uint32_t thread, std::uint32_t other, std::uint32_t other_site);

  BlockState& block_;
  std::array<Barrier, 16> barriers_;
  std::array<std::uint32_t, kWarpSize> synced_lanes_{};  // By warp: those that have not gone on yet.
};

}  // namespace twinwarp::sim::check
