// The happens-before relation, as the threads of one block know it. The block has one logical time, which each
// synchronisation advances.
#pragma once

#include <array>
#include <memory>

#include "backend_sim/check/order/knowledge.h"
#include "backend_sim/check/order/record.h"
#include "backend_sim/check/order/timeline.h"

namespace twinwarp::sim::check {

// Some lanes of one warp.
struct WarpLanes {
  static WarpLanes of(std::uint32_t first_thread, std::uint32_t lanes = 1) {
    return {first_thread / kWarpSize, lanes << first_thread % kWarpSize};
  }
  std::uint32_t first_thread() const { return warp * kWarpSize + std::countr_zero(mask); }

  unsigned warp;
  std::uint32_t mask;
};

class HappensBefore {
 public:
  explicit HappensBefore(Timeline& timeline) : timeline_(timeline) {}

  void start(const Task& task, const Task::Start& start, std::uint64_t block);

  const Task& task() const { return *task_; }
  std::uint64_t block() const { return block_; }
  bool is_in_cluster(std::uint64_t block) const { return block - first_in_cluster_ < blocks_in_cluster_; }
  // No access that is still to come can race with the blocks below this.
  std::uint64_t dead_below() const { return dead_below_; }
  std::uint32_t time() const { return time_; }
  std::uint32_t tick() { return ++time_; }
  bool has_acquired() const { return has_acquired_; }
  bool has_fenced() const { return has_fenced_; }

  // Returns those of the bytes where `earlier` does not happen before `access`, which is this block's.
  ByteMask unordered(const Record& earlier, const Record& access, ByteMask bytes) {
    if (earlier.block < before_below_) return 0;
    if (earlier.block == block_ && !earlier.is_in_proxy() && !earlier.is_in_flight) {
      if (earlier.time < barrier_time_) return 0;
      if (earlier.warp() == access.warp()) {
        const bool has_same_lanes =
            earlier.thread == access.thread && earlier.lanes == access.lanes && !access.is_in_proxy();
        if (earlier.time < warps_[access.warp()].time || (has_same_lanes && !access.is_pair())) return 0;
        const bool is_shifted = earlier.lanes == access.lanes && !access.is_pair() && !access.is_in_proxy();
        return is_shifted && !has_acquired_ ? bytes : find_unordered(earlier, access, bytes);
      }
    }
    return !has_acquired_ && task_->has(earlier.block) ? bytes : find_unordered(earlier, access, bytes);
  }
  // Those where it may not even have been executed.
  ByteMask unfinished(const Record& earlier, const Record& access, ByteMask bytes) {
    return find_unordered(earlier, access, bytes, true);
  }
  // Those where no fence of the proxy lies between the two.
  ByteMask unfenced(const Record& earlier, const Record& access, ByteMask bytes, Proxy proxy) const;
  bool is_before_start(const Record& earlier, ByteMask bytes);
  bool knows_of_start(std::uint64_t block, std::uint32_t thread) const;

  void sync_lanes(WarpLanes lanes, bool are_all_live);
  void sync_block();
  // What a warp that has just synchronised releases at a partial barrier.
  SyncState release_warp(unsigned warp);
  void acquire_warp(unsigned warp, const SyncState& state) { acquire({warp, all_lanes(warp)}, state); }

  SyncState release(WarpLanes lanes);
  void acquire(WarpLanes lanes, const SyncState& state);

  // PTX's patterns: a fence and then a strong write release, and a strong read and then a fence acquire.
  void fence(WarpLanes lanes, SyncScope scope);
  void strong_read(WarpLanes lanes, const Release& found, bool acquires, SyncScope scope);
  void strong_write(WarpLanes lanes, Release& left, bool releases, SyncScope scope);
  void fence_proxy(WarpLanes lanes, Proxy proxy);

  // What covers the records of this block's asynchronous operations, up to one like this.
  Knowledge completion_of(const Record& operation) const;

 private:
  // A fence of lanes that know no more than their warp. Most never release anything, so their clocks are made late.
  struct LazyFence {
    std::uint32_t lanes = 0, time = 0;
    SyncScope scope{};
    Knowledge base;
  };
  struct Warp {
    std::uint32_t time = 0;
    std::uint32_t lanes_ahead = 0;  // The lanes that have a state of their own.
  };
  struct WarpClocks {
    SyncState all;
    std::array<SyncState, kWarpSize> lanes;
    LazyFence fence;
  };
  struct OtherTask {
    std::shared_ptr<const Task> task;
    bool is_before_start = false;
  };

  [[gnu::noinline]] ByteMask find_unordered(const Record& earlier, const Record& access, ByteMask bytes,
                                            bool execution_suffices = false);
  const OtherTask* other_task(std::uint64_t block);
  // Whether `test` holds for what the block, the thread's warp or the thread knows.
  bool at_any_level(std::uint32_t thread, const auto& test) const;
  std::uint32_t all_lanes(unsigned warp) const;
  WarpClocks& clocks_of(unsigned warp);
  // Calls `change` with the warp's state if the lanes are all of its own, and otherwise with each lane's.
  void extend(WarpLanes lanes, const auto& change);
  Knowledge knowledge_of_warp(unsigned warp);
  Knowledge knowledge_of(WarpLanes lanes);
  void settle_fence(WarpLanes lanes);
  Scoped fenced_by(WarpLanes lanes);

  Timeline& timeline_;
  const Task* task_ = nullptr;
  std::uint64_t block_ = 0, before_below_ = 0, dead_below_ = 0, first_in_cluster_ = 0, blocks_in_cluster_ = 1;
  std::uint32_t threads_ = 0, time_ = 0, barrier_time_ = 0;
  bool has_acquired_ = false, has_fenced_ = false;
  std::uint32_t warps_with_clocks_ = 0;
  std::array<Warp, kWarpSize> warps_;
  VectorClock at_start_;
  SyncState whole_;
  std::array<std::unique_ptr<WarpClocks>, kWarpSize> clocks_;
  std::array<OtherTask, 4> recent_tasks_;
  unsigned next_recent_ = 0;
  std::uint64_t recent_for_ = 0;  // The task that `recent_tasks_` is for, by its first block.
};

}  // namespace twinwarp::sim::check
