#pragma once

#include <cstdint>
#include <deque>
#include <span>

#include "backend_sim/exec/strands.h"

namespace twinwarp::sim::exec {

// Replaces the default order of one launch's blocks and threads. It needs one worker and the thread schedule.
class BlockOrder {
 public:
  virtual ~BlockOrder() = default;

  // The block that starts in place of `index`, with the same rank in its cluster. Indices must come in order.
  virtual std::uint64_t block_for(std::uint64_t index) = 0;
  // The rank of the cluster's block that starts first.
  virtual std::uint32_t first_rank() = 0;
  // Whether a block that could continue yields to other blocks.
  virtual bool preempts_block() = 0;

  // The order of the next block's threads, if they never wait.
  virtual std::span<const std::uint32_t> thread_order() = 0;
  // Orders a block's ready strands for a round, and returns how many of the first run in it.
  virtual std::size_t arrange(std::deque<Strand*>& ready, const Strands& strands) = 0;
};

}  // namespace twinwarp::sim::exec
