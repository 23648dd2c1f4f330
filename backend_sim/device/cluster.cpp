#include "backend_sim/device/cluster.h"

#include "backend_sim/check/block_checks.h"
#include "backend_sim/device/block.h"

namespace twinwarp::sim {

const std::shared_ptr<check::ClusterChecks>& Cluster::checks() {
  if (!checks_) checks_ = std::make_shared<check::ClusterChecks>();
  return checks_;
}

bool Cluster::is_complete_for(std::uint32_t rank, std::uint32_t thread) {
  while (arrivals_[rank * threads_ + thread] > completed_) {
    for (; first_missing_ < arrivals_.size(); ++first_missing_) {
      const Block* owner = blocks_[first_missing_ / threads_];
      if (owner && arrivals_[first_missing_] <= completed_ && owner->may_be_live(first_missing_ % threads_))
        return false;
    }
    ++completed_;
    first_missing_ = 0;
  }
  return true;
}

}  // namespace twinwarp::sim
