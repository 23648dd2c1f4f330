// The happens-before relation, as the threads of one block know it. The block has one logical time, which each
// synchronisation advances.
#pragma once

#include <array>
#include <vector>

#include "backend_sim/abi/block_context.h"
#include "backend_sim/check/shadow.h"
#include "backend_sim/check/timeline.h"

namespace twinwarp::sim::check {

// What one thread passes to another when they synchronise. A fence and its atomic may be on opposite sides of a
// barrier, so incomplete release and acquire patterns are passed along too.
struct SyncState {
  struct Scoped {
    VectorClock block_scope, device_scope;
  };

  SyncState& operator|=(const SyncState& other);

  VectorClock known;
  Scoped fenced;   // A strong write releases this.
  Scoped pending;  // A fence acquires this.
};

class HappensBefore {
 public:
  void start(const Task& task, std::uint64_t block, std::uint32_t threads);

  std::uint64_t block() const { return block_; }
  std::uint32_t time() const { return time_; }
  bool has_acquired() const { return has_acquired_; }

  bool is_before(const Record& record, std::uint32_t thread) {
    if (record.block < task_->settled_below) return true;
    if (record.block == block_) {
      if (record.is_in_flight) return false;
      if (record.time < barrier_time_ || record.thread == thread) return true;
      if (record.thread / kWarpSize == thread / kWarpSize && record.time < warps_[thread / kWarpSize].time) return true;
    }
    return (has_acquired_ || !task_->has(record.block)) && is_known(record, thread);
  }

  void sync_lanes(unsigned warp, std::uint32_t lanes, bool are_all_live);
  void sync_block();
  // What a warp that has just synchronised releases at a partial barrier.
  SyncState release_warp(unsigned warp);
  void acquire_warp(unsigned warp, const SyncState& state);

  SyncState release(std::uint32_t thread);
  void acquire(std::uint32_t thread, const SyncState& state);

  // PTX's patterns: a fence and then a strong write release, and a strong read and then a fence acquire.
  void fence(std::uint32_t thread, bool is_cta_scope);
  void strong_read(std::uint32_t thread, const Release& found, bool acquires, bool is_cta_scope);
  bool has_fenced(std::uint32_t thread) const;
  void strong_write(std::uint32_t thread, Release& left, bool releases, bool is_cta_scope);

 private:
  struct Warp : SyncState {
    std::uint32_t time = 0;
    std::uint32_t lanes_ahead = 0;  // The lanes whose clocks are ahead of the warp's.
  };

  [[gnu::noinline]] bool is_known(const Record& record, std::uint32_t thread);
  std::array<const SyncState*, 3> levels_of(std::uint32_t thread) const {
    return {&threads_[thread], &warps_[thread / kWarpSize], &whole_};
  }
  SyncState& to_extend(std::uint32_t thread);
  VectorClock clock_of(std::uint32_t thread);
  void learn(std::uint32_t thread, const VectorClock& clock);

  const Task* task_ = nullptr;
  std::uint64_t block_ = 0;
  std::uint32_t time_ = 0, barrier_time_ = 0;
  bool has_acquired_ = false, has_fenced_ = false;
  SyncState whole_;
  std::array<Warp, kWarpSize> warps_;
  std::vector<SyncState> threads_;
  std::array<std::pair<std::uint64_t, std::uint64_t>, 4>
      earlier_{};  // A cache of the block ranges of tasks that happen before this one.
  unsigned next_earlier_ = 0;
};

}  // namespace twinwarp::sim::check
