#pragma once

#include <deque>
#include <span>
#include <vector>

#include "backend_sim/exec/grid.h"
#include "backend_sim/shake/random.h"

namespace twinwarp::sim::shake {

// Chooses other legal orders for the blocks and threads of one launch.
class GridShaker final : public exec::BlockOrder {
 public:
  GridShaker(std::uint64_t seed, const exec::Grid& grid);

  std::uint64_t block_for(std::uint64_t index) override;
  std::uint32_t first_rank() override { return random_.below(cluster_blocks_); }
  bool preempts_block() override;
  std::span<const std::uint32_t> thread_order() override;
  std::size_t arrange(std::deque<Strand*>& ready, const exec::Strands& strands) override;

 private:
  Random random_;
  std::uint32_t cluster_blocks_;
  std::uint64_t clusters_, window_size_;
  bool is_small_;
  std::uint64_t window_start_ = 0;
  std::vector<std::uint32_t> window_, threads_;
  std::uint64_t odd_warp_;  // Modulo the block's warps.
  bool does_odd_warp_lag_ = false;
};

}  // namespace twinwarp::sim::shake
