// What the blocks of a cluster share: its barrier, and their mbarriers. Without a cluster launch, each block has its
// own. One worker runs a whole cluster.
#pragma once

#include <map>

#include "backend_sim/check/block/block_state.h"

namespace twinwarp::sim::check {

class ClusterChecks {
 public:
  // An mbarrier, or the even or the odd phases of the cluster's barrier.
  struct Meeting {
    struct Signals {
      SyncState near;  // For any wait in the owner's block.
      SyncState far;   // For a wait with the cluster's scope.
    };

    const BlockState* owner = nullptr;
    std::uint64_t offset = 0;  // In the owner's shared memory.
    Signals arrived, passed;
  };

  // Consecutive lanes of a warp that do the same are taken together, when `settle` is next called.
  void arrive(BlockState& block, std::uint32_t thread, Meeting& meeting, SyncForm form) {
    add({&block, &meeting, false, form, WarpLanes::of(thread)});
  }
  void wait(BlockState& block, std::uint32_t thread, Meeting& meeting, SyncForm form) {
    add({&block, &meeting, true, form, WarpLanes::of(thread)});
  }
  void settle() {
    if (batch_.block != nullptr) run(std::exchange(batch_, Batch()));
  }

  Meeting& barrier(unsigned parity);

  std::vector<BlockState*> blocks;  // By rank. Null for a block that has exited.
  std::map<observe::MbarrierId, Meeting> mbarriers;

 private:
  struct Batch {
    BlockState* block = nullptr;
    Meeting* meeting = nullptr;
    bool waits = false;
    SyncForm form;
    WarpLanes lanes{};
  };

  void add(const Batch& next);
  static void run(const Batch& batch);

  Batch batch_;
  std::unique_ptr<std::array<Meeting, 2>> barrier_;
};

}  // namespace twinwarp::sim::check
