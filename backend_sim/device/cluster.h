#pragma once

#include <memory>
#include <vector>

#include "backend_sim/abi/block_context.h"

namespace twinwarp::sim {

namespace check {
struct ClusterChecks;
}

class Block;

// Blocks that start together on one worker, reach each other's shared memory, and have a barrier in common.
class Cluster {
 public:
  Cluster(std::vector<Block*> blocks, std::uint32_t threads)
      : blocks_(std::move(blocks)), threads_(threads), arrivals_(blocks_.size() * threads) {}

  void leave(std::uint32_t rank) { blocks_[rank] = nullptr; }
  // Null if there is none of that rank, or it has finished.
  Block* block(std::uint64_t rank) const { return rank < blocks_.size() ? blocks_[rank] : nullptr; }

  void arrive(std::uint32_t rank, std::uint32_t thread) { ++arrivals_[rank * threads_ + thread]; }
  bool is_complete_for(std::uint32_t rank, std::uint32_t thread);

  const std::shared_ptr<check::ClusterChecks>& checks();

 private:
  std::shared_ptr<check::ClusterChecks> checks_;
  std::vector<Block*> blocks_;
  std::uint32_t threads_;
  std::vector<std::uint32_t> arrivals_;
  std::uint32_t completed_ = 0;
  std::size_t first_missing_ = 0;  // Of the phase under way. A thread that has arrived or exited stays so.
};

}  // namespace twinwarp::sim
