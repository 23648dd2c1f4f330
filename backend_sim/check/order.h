// Happens-before, as the threads of one block know it. The block has one time, which each synchronisation advances.
#pragma once

#include <array>
#include <vector>

#include "backend_sim/abi/block_context.h"
#include "backend_sim/check/shadow.h"
#include "backend_sim/check/timeline.h"

namespace twinwarp::sim::check {

// What a thread hands to another when they synchronise. A fence and its atomic may be on two sides of a barrier, so
// the halves of PTX's patterns go along.
struct Knowledge {
  struct Scoped {
    Clock narrow, wide;
  };

  Knowledge& operator|=(const Knowledge& other);

  Clock known;
  Scoped fenced;   // A strong write releases this.
  Scoped pending;  // A fence acquires this.
};

class Order {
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

  void sync_lanes(unsigned warp, std::uint32_t lanes, bool are_all_that_live);
  void sync_block();
  // What a warp that has just synchronised brings to a barrier of some warps.
  Knowledge release_warp(unsigned warp);
  void acquire_warp(unsigned warp, const Knowledge& knowledge);

  Knowledge release(std::uint32_t thread);
  void acquire(std::uint32_t thread, const Knowledge& knowledge);

  // PTX's patterns: a fence and then a strong write release, and a strong read and then a fence acquire.
  void fence(std::uint32_t thread, bool is_narrow);
  void read_strongly(std::uint32_t thread, const Release& found, bool acquires, bool is_narrow);
  bool has_fenced(std::uint32_t thread) const;
  void write_strongly(std::uint32_t thread, Release& left, bool releases, bool is_narrow);

 private:
  struct Warp : Knowledge {
    std::uint32_t time = 0;
    std::uint32_t knowing_lanes = 0;  // Those that know more than the warp.
  };

  bool is_known(const Record& record, std::uint32_t thread);
  std::array<const Knowledge*, 3> levels_of(std::uint32_t thread) const {
    return {&threads_[thread], &warps_[thread / kWarpSize], &whole_};
  }
  Knowledge& to_extend(std::uint32_t thread);
  Clock clock_of(std::uint32_t thread);
  void learn(std::uint32_t thread, const Clock& clock);

  const Task* task_ = nullptr;
  std::uint64_t block_ = 0;
  std::uint32_t time_ = 0, barrier_time_ = 0;
  bool has_acquired_ = false, has_fenced_ = false;
  Knowledge whole_;
  std::array<Warp, kWarpSize> warps_;
  std::vector<Knowledge> threads_;
  std::array<std::pair<std::uint64_t, std::uint64_t>, 4> earlier_{};  // The blocks of tasks lately found to be.
  unsigned next_earlier_ = 0;
};

}  // namespace twinwarp::sim::check
