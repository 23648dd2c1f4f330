#include "check/order.h"

#include <bit>

#include "check/checker.h"

namespace twinwarp::sim::check {
namespace {

// A block's agents are its threads, its warps and the whole.
constexpr std::uint64_t kFirstWarp = 1024, kWholeBlock = 2047;
std::uint64_t agent(std::uint64_t block, std::uint64_t part) { return block * (kWholeBlock + 1) + part; }

}  // namespace

void Order::start(const Task& task, std::uint64_t block, std::uint32_t threads) {
  task_ = &task;
  block_ = block;
  time_ = 1;
  barrier_time_ = 0;
  known_ = task.after;
  warps_ = {};
  earlier_ = {};
  if (has_acquired_ || has_fenced_) threads_.clear();
  has_acquired_ = has_fenced_ = false;
  threads_.resize(threads);
}

bool Order::is_known(const Record& record, std::uint32_t thread) {
  const std::array clocks = {&threads_[thread].known, &warps_[thread / kWarpSize].known, &known_};
  if (!task_->has(record.block)) {
    for (const auto& [first, blocks] : earlier_) {
      if (record.block - first < blocks) return true;
    }
    Timeline& timeline = Checker::get().timeline;
    const auto other = timeline.task_of(record.block);
    if (!other) return true;
    if (known_[other->stream] >= other->turn || timeline.is_of_earlier_era(*other)) {
      earlier_[next_earlier_++ % earlier_.size()] = {other->first_block, other->blocks};
      return true;
    }
    for (const Clock* clock : clocks) {
      if ((*clock)[other->stream] >= other->turn) return true;
    }
  }
  for (const Clock* clock : clocks) {
    if (clock->is_empty() || record.is_in_flight) continue;
    for (const std::uint64_t part :
         {kWholeBlock, kFirstWarp + record.thread / kWarpSize, std::uint64_t{record.thread}}) {
      if ((*clock)[agent(record.block, part)] > record.time) return true;
    }
  }
  return false;
}

void Order::sync_lanes(unsigned warp, std::uint32_t lanes, bool are_all_that_live) {
  const auto for_each = [&](std::uint32_t some, const auto& visit) {
    for (; some != 0; some &= some - 1) visit(warp * kWarpSize + std::countr_zero(some));
  };
  ++time_;
  if (are_all_that_live) {
    warps_[warp].time = time_;
    for_each(std::exchange(warps_[warp].knowing_lanes, 0),
             [&](std::uint32_t thread) { warps_[warp].known |= std::exchange(threads_[thread].known, {}); });
    return;
  }
  Clock all;
  for_each(lanes, [&](std::uint32_t thread) { all |= threads_[thread].known; });
  for_each(lanes, [&](std::uint32_t thread) { all |= Clock(agent(block_, thread), time_); });
  for_each(lanes, [&](std::uint32_t thread) { threads_[thread].known = all; });
  warps_[warp].knowing_lanes |= lanes;
  has_acquired_ = true;
}

void Order::sync_block() {
  for (unsigned warp = 0; has_acquired_ && warp * kWarpSize < threads_.size(); ++warp) {
    sync_lanes(warp, ~0U, true);
    known_ |= std::exchange(warps_[warp].known, {});
  }
  barrier_time_ = ++time_;
}

Clock Order::release_warp(unsigned warp) {
  return warps_[warp].known | Clock(agent(block_, kFirstWarp + warp), warps_[warp].time);
}

void Order::acquire_warp(unsigned warp, const Clock& clock) {
  warps_[warp].known |= clock;
  has_acquired_ = true;
}

Clock Order::release(std::uint32_t thread) {
  const unsigned warp = thread / kWarpSize;
  const Clock own = Clock(agent(block_, thread), ++time_) | Clock(agent(block_, kFirstWarp + warp), warps_[warp].time) |
                    Clock(agent(block_, kWholeBlock), barrier_time_);
  return known_ | warps_[warp].known | threads_[thread].known | own;
}

void Order::acquire(std::uint32_t thread, const Clock& clock) {
  if (clock.is_empty()) return;
  threads_[thread].known |= clock;
  warps_[thread / kWarpSize].knowing_lanes |= 1U << thread % kWarpSize;
  has_acquired_ = true;
}

void Order::fence(std::uint32_t thread, bool is_narrow) {
  Thread& own = threads_[thread];
  acquire(thread, std::exchange(own.pending.narrow, {}));
  if (!is_narrow) acquire(thread, std::exchange(own.pending.wide, {}));
  own.fenced.narrow = release(thread);
  if (!is_narrow) own.fenced.wide = own.fenced.narrow;
  has_fenced_ = true;
}

void Order::read_strongly(std::uint32_t thread, const Release& found, bool acquires, bool is_narrow) {
  Scoped& pending = threads_[thread].pending;
  has_fenced_ = true;
  if (found.block == block_) acquires ? acquire(thread, found.narrow) : void(pending.narrow |= found.narrow);
  if (!is_narrow) acquires ? acquire(thread, found.wide) : void(pending.wide |= found.wide);
}

void Order::write_strongly(std::uint32_t thread, Release& left, bool releases, bool is_narrow) {
  Scoped given = threads_[thread].fenced;
  if (releases) given.narrow = given.wide = release(thread);
  if (std::exchange(left.block, block_) != block_) left.narrow = {};
  left.narrow |= given.narrow;
  if (!is_narrow) left.wide |= given.wide;
}

}  // namespace twinwarp::sim::check
