#pragma once

#include <deque>
#include <span>
#include <vector>

#include "backend_sim/device/dice.h"

namespace twinwarp::sim {

struct Grid;
struct Strand;
class Strands;

// Chooses other legal orders for the blocks and threads of one launch, which one worker runs on the thread schedule.
class GridShaker {
 public:
  GridShaker(std::uint64_t seed, const Grid& grid);

  // The block that starts in place of `index`, of the same rank in its cluster. Indices must come in order.
  std::uint64_t block_for(std::uint64_t index);
  // Which block of a cluster starts first.
  std::uint32_t first_rank() { return dice_.below(cluster_blocks_); }
  // Whether a block that could go on lets others have a turn.
  bool sets_block_aside();

  // For the next block, if its threads never wait.
  std::span<const std::uint32_t> thread_order();
  // Orders a block's ready strands for a round, and returns how many of the first get a turn in it.
  std::size_t arrange(std::deque<Strand*>& ready, const Strands& strands);

 private:
  Dice dice_;
  std::uint32_t cluster_blocks_;
  std::uint64_t clusters_, window_size_;
  bool is_small_;
  std::uint64_t window_start_ = 0;
  std::vector<std::uint32_t> window_, threads_;
  std::uint64_t odd_warp_;  // Modulo the block's warps.
  bool does_odd_warp_lag_ = false;
};

}  // namespace twinwarp::sim
