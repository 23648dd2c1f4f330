#include "backend_sim/check/happens_before.h"

#include <algorithm>
#include <bit>

#include "backend_sim/check/checker.h"

namespace twinwarp::sim::check {
namespace {

// A block's agents are its threads, its warps and the whole.
constexpr std::uint64_t kFirstWarp = 1024, kWholeBlock = 2047;
std::uint64_t agent(std::uint64_t block, std::uint64_t part) { return block * (kWholeBlock + 1) + part; }

}  // namespace

SyncState& SyncState::operator|=(const SyncState& other) {
  known |= other.known;
  fenced.block_scope |= other.fenced.block_scope;
  fenced.device_scope |= other.fenced.device_scope;
  pending.block_scope |= other.pending.block_scope;
  pending.device_scope |= other.pending.device_scope;
  return *this;
}

void HappensBefore::start(const Task& task, std::uint64_t block, std::uint32_t threads) {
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

bool HappensBefore::is_known(const Record& record, std::uint32_t thread) {
  const std::array clocks = {&threads_[thread].known, &warps_[thread / kWarpSize].known, &whole_.known};
  if (!task_->has(record.block)) {
    for (const auto& [first, blocks] : earlier_) {
      if (record.block - first < blocks) return true;
    }
    Timeline& timeline = Checker::get().timeline;
    const auto other = timeline.task_of(record.block);
    if (!other) return true;
    if (whole_.known[other->stream] >= other->sequence || timeline.is_from_earlier_epoch(*other)) {
      earlier_[next_earlier_++ % earlier_.size()] = {other->first_block, other->blocks};
      return true;
    }
    for (const VectorClock* clock : clocks) {
      if ((*clock)[other->stream] >= other->sequence) return true;
    }
  }
  for (const VectorClock* clock : clocks) {
    if (clock->is_empty() || record.is_in_flight) continue;
    for (const std::uint64_t part :
         {kWholeBlock, kFirstWarp + record.thread / kWarpSize, std::uint64_t{record.thread}}) {
      if ((*clock)[agent(record.block, part)] > record.time) return true;
    }
  }
  return false;
}

void HappensBefore::sync_lanes(unsigned warp, std::uint32_t lanes, bool are_all_live) {
  const auto for_each = [&](std::uint32_t some, const auto& visit) {
    for (; some != 0; some &= some - 1) visit(warp * kWarpSize + std::countr_zero(some));
  };
  ++time_;
  if (are_all_live) {
    warps_[warp].time = time_;
    for_each(std::exchange(warps_[warp].lanes_ahead, 0),
             [&](std::uint32_t thread) { warps_[warp] |= std::exchange(threads_[thread], {}); });
    return;
  }
  SyncState all;
  for_each(lanes, [&](std::uint32_t thread) { all |= threads_[thread]; });
  for_each(lanes, [&](std::uint32_t thread) { all.known |= VectorClock(agent(block_, thread), time_); });
  for_each(lanes, [&](std::uint32_t thread) { threads_[thread] = all; });
  warps_[warp].lanes_ahead |= lanes;
  has_acquired_ = true;
}

void HappensBefore::sync_block() {
  for (unsigned warp = 0; (has_acquired_ || has_fenced_) && warp * kWarpSize < threads_.size(); ++warp) {
    sync_lanes(warp, ~0U, true);
    whole_ |= std::exchange<SyncState>(warps_[warp], {});
  }
  barrier_time_ = ++time_;
}

SyncState HappensBefore::release_warp(unsigned warp) {
  SyncState all = warps_[warp];
  all.known |= VectorClock(agent(block_, kFirstWarp + warp), warps_[warp].time);
  return all;
}

void HappensBefore::acquire_warp(unsigned warp, const SyncState& state) {
  warps_[warp] |= state;
  has_acquired_ = true;
}

VectorClock HappensBefore::clock_of(std::uint32_t thread) {
  const unsigned warp = thread / kWarpSize;
  const VectorClock own = VectorClock(agent(block_, thread), ++time_) |
                          VectorClock(agent(block_, kFirstWarp + warp), warps_[warp].time) |
                          VectorClock(agent(block_, kWholeBlock), barrier_time_);
  return whole_.known | warps_[warp].known | threads_[thread].known | own;
}

SyncState HappensBefore::release(std::uint32_t thread) {
  SyncState all;
  for (const SyncState* level : levels_of(thread)) all |= {.fenced = level->fenced, .pending = level->pending};
  all.known = clock_of(thread);
  return all;
}

SyncState& HappensBefore::to_extend(std::uint32_t thread) {
  warps_[thread / kWarpSize].lanes_ahead |= 1U << thread % kWarpSize;
  return threads_[thread];
}

void HappensBefore::acquire(std::uint32_t thread, const SyncState& state) {
  if (state.known.is_empty()) return;
  to_extend(thread) |= state;
  has_acquired_ = true;
}

void HappensBefore::learn(std::uint32_t thread, const VectorClock& clock) {
  if (clock.is_empty()) return;
  to_extend(thread).known |= clock;
  has_acquired_ = true;
}

void HappensBefore::fence(std::uint32_t thread, bool is_cta_scope) {
  for (const SyncState* level : levels_of(thread)) {
    learn(thread, level->pending.block_scope);
    if (!is_cta_scope) learn(thread, level->pending.device_scope);
  }
  SyncState& own = to_extend(thread);
  own.pending.block_scope = {};
  own.fenced.block_scope = clock_of(thread);
  if (!is_cta_scope) {
    own.pending.device_scope = {};
    own.fenced.device_scope = own.fenced.block_scope;
  }
  has_fenced_ = true;
}

bool HappensBefore::has_fenced(std::uint32_t thread) const {
  return std::ranges::any_of(levels_of(thread),
                             [](const SyncState* level) { return !level->fenced.block_scope.is_empty(); });
}

void HappensBefore::strong_read(std::uint32_t thread, const Release& found, bool acquires, bool is_cta_scope) {
  SyncState::Scoped& pending = to_extend(thread).pending;
  has_fenced_ = true;
  if (found.block == block_)
    acquires ? learn(thread, found.block_scope) : void(pending.block_scope |= found.block_scope);
  if (!is_cta_scope) acquires ? learn(thread, found.device_scope) : void(pending.device_scope |= found.device_scope);
}

void HappensBefore::strong_write(std::uint32_t thread, Release& left, bool releases, bool is_cta_scope) {
  if (std::exchange(left.block, block_) != block_) left.block_scope = {};
  const auto give = [&](const SyncState::Scoped& given) {
    left.block_scope |= given.block_scope;
    if (!is_cta_scope) left.device_scope |= given.device_scope;
  };
  for (const SyncState* level : levels_of(thread)) give(level->fenced);
  if (!releases) return;
  const VectorClock now = clock_of(thread);
  give({now, now});
}

}  // namespace twinwarp::sim::check
