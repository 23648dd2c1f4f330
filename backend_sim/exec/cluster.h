#pragma once

#include <memory>
#include <vector>

#include "backend_sim/abi/block_context.h"
#include "backend_sim/observe/attachments.h"

namespace twinwarp::sim::exec {

// What a cluster needs of its blocks.
class ClusterMember : public BlockContext {
 public:
  virtual bool may_be_live(std::uint32_t thread) const = 0;

 protected:
  ClusterMember() : BlockContext{} {}
  ~ClusterMember() = default;
};

// A thread block cluster. Its blocks start together on one worker, and share a barrier and distributed shared memory.
class Cluster {
 public:
  Cluster(std::vector<ClusterMember*> blocks, std::uint32_t threads)
      : blocks_(std::move(blocks)), threads_(threads), arrivals_(blocks_.size() * threads) {}

  void leave(std::uint32_t rank) { blocks_[rank] = nullptr; }
  // Returns null if there is no block of that rank, or it has exited.
  ClusterMember* block(std::uint64_t rank) const { return rank < blocks_.size() ? blocks_[rank] : nullptr; }

  void arrive(std::uint32_t rank, std::uint32_t thread) { ++arrivals_[rank * threads_ + thread]; }
  bool is_complete_for(std::uint32_t rank, std::uint32_t thread);

  const observe::Attachments& attachments() const { return attachments_; }

 private:
  observe::Attachments attachments_;
  std::vector<ClusterMember*> blocks_;
  std::uint32_t threads_;
  std::vector<std::uint32_t> arrivals_;
  std::uint32_t completed_ = 0;
  std::size_t first_missing_ = 0;  // In the current phase. An arrival or an exit is never undone.
};

}  // namespace twinwarp::sim::exec
