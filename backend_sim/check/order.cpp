#include "backend_sim/check/order.h"

#include <algorithm>
#include <bit>

#include "backend_sim/check/checker.h"

namespace twinwarp::sim::check {
namespace {

// A block's agents are its threads, its warps and the whole.
constexpr std::uint64_t kFirstWarp = 1024, kWholeBlock = 2047;
std::uint64_t agent(std::uint64_t block, std::uint64_t part) { return block * (kWholeBlock + 1) + part; }

}  // namespace

Knowledge& Knowledge::operator|=(const Knowledge& other) {
  known |= other.known;
  fenced.narrow |= other.fenced.narrow;
  fenced.wide |= other.fenced.wide;
  pending.narrow |= other.pending.narrow;
  pending.wide |= other.pending.wide;
  return *this;
}

void Order::start(const Task& task, std::uint64_t block, std::uint32_t threads) {
  task_ = &task;
  block_ = block;
  time_ = 1;
  barrier_time_ = 0;
  whole_ = {.known = task.after};
  warps_ = {};
  earlier_ = {};
  if (has_acquired_ || has_fenced_) threads_.clear();
  has_acquired_ = has_fenced_ = false;
  threads_.resize(threads);
}

bool Order::is_known(const Record& record, std::uint32_t thread) {
  const std::array clocks = {&threads_[thread].known, &warps_[thread / kWarpSize].known, &whole_.known};
  if (!task_->has(record.block)) {
    for (const auto& [first, blocks] : earlier_) {
      if (record.block - first < blocks) return true;
    }
    Timeline& timeline = Checker::get().timeline;
    const auto other = timeline.task_of(record.block);
    if (!other) return true;
    if (whole_.known[other->stream] >= other->turn || timeline.is_of_earlier_era(*other)) {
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
             [&](std::uint32_t thread) { warps_[warp] |= std::exchange(threads_[thread], {}); });
    return;
  }
  Knowledge all;
  for_each(lanes, [&](std::uint32_t thread) { all |= threads_[thread]; });
  for_each(lanes, [&](std::uint32_t thread) { all.known |= Clock(agent(block_, thread), time_); });
  for_each(lanes, [&](std::uint32_t thread) { threads_[thread] = all; });
  warps_[warp].knowing_lanes |= lanes;
  has_acquired_ = true;
}

void Order::sync_block() {
  for (unsigned warp = 0; (has_acquired_ || has_fenced_) && warp * kWarpSize < threads_.size(); ++warp) {
    sync_lanes(warp, ~0U, true);
    whole_ |= std::exchange<Knowledge>(warps_[warp], {});
  }
  barrier_time_ = ++time_;
}

Knowledge Order::release_warp(unsigned warp) {
  Knowledge all = warps_[warp];
  all.known |= Clock(agent(block_, kFirstWarp + warp), warps_[warp].time);
  return all;
}

void Order::acquire_warp(unsigned warp, const Knowledge& knowledge) {
  warps_[warp] |= knowledge;
  has_acquired_ = true;
}

Clock Order::clock_of(std::uint32_t thread) {
  const unsigned warp = thread / kWarpSize;
  const Clock own = Clock(agent(block_, thread), ++time_) | Clock(agent(block_, kFirstWarp + warp), warps_[warp].time) |
                    Clock(agent(block_, kWholeBlock), barrier_time_);
  return whole_.known | warps_[warp].known | threads_[thread].known | own;
}

Knowledge Order::release(std::uint32_t thread) {
  Knowledge all;
  for (const Knowledge* level : levels_of(thread)) all |= {.fenced = level->fenced, .pending = level->pending};
  all.known = clock_of(thread);
  return all;
}

Knowledge& Order::to_extend(std::uint32_t thread) {
  warps_[thread / kWarpSize].knowing_lanes |= 1U << thread % kWarpSize;
  return threads_[thread];
}

void Order::acquire(std::uint32_t thread, const Knowledge& knowledge) {
  if (knowledge.known.is_empty()) return;
  to_extend(thread) |= knowledge;
  has_acquired_ = true;
}

void Order::learn(std::uint32_t thread, const Clock& clock) {
  if (clock.is_empty()) return;
  to_extend(thread).known |= clock;
  has_acquired_ = true;
}

void Order::fence(std::uint32_t thread, bool is_narrow) {
  for (const Knowledge* level : levels_of(thread)) {
    learn(thread, level->pending.narrow);
    if (!is_narrow) learn(thread, level->pending.wide);
  }
  Knowledge& own = to_extend(thread);
  own.pending.narrow = {};
  own.fenced.narrow = clock_of(thread);
  if (!is_narrow) {
    own.pending.wide = {};
    own.fenced.wide = own.fenced.narrow;
  }
  has_fenced_ = true;
}

bool Order::has_fenced(std::uint32_t thread) const {
  return std::ranges::any_of(levels_of(thread),
                             [](const Knowledge* level) { return !level->fenced.narrow.is_empty(); });
}

void Order::read_strongly(std::uint32_t thread, const Release& found, bool acquires, bool is_narrow) {
  Knowledge::Scoped& pending = to_extend(thread).pending;
  has_fenced_ = true;
  if (found.block == block_) acquires ? learn(thread, found.narrow) : void(pending.narrow |= found.narrow);
  if (!is_narrow) acquires ? learn(thread, found.wide) : void(pending.wide |= found.wide);
}

void Order::write_strongly(std::uint32_t thread, Release& left, bool releases, bool is_narrow) {
  if (std::exchange(left.block, block_) != block_) left.narrow = {};
  const auto give = [&](const Knowledge::Scoped& given) {
    left.narrow |= given.narrow;
    if (!is_narrow) left.wide |= given.wide;
  };
  for (const Knowledge* level : levels_of(thread)) give(level->fenced);
  if (!releases) return;
  const Clock now = clock_of(thread);
  give({now, now});
}

}  // namespace twinwarp::sim::check
