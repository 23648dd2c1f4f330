#include "backend_sim/exec/cluster.h"

namespace twinwarp::sim::exec {

bool Cluster::is_complete_for(std::uint32_t rank, std::uint32_t thread) {
  while (arrivals_[rank * threads_ + thread] > completed_) {
    for (; first_missing_ < arrivals_.size(); ++first_missing_) {
      const ClusterMember* owner = blocks_[first_missing_ / threads_];
      if (owner && arrivals_[first_missing_] <= completed_ && owner->may_be_live(first_missing_ % threads_))
        return false;
    }
    ++completed_;
    first_missing_ = 0;
  }
  return true;
}

}  // namespace twinwarp::sim::exec
