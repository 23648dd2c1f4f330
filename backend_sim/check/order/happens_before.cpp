#include "backend_sim/check/order/happens_before.h"

#include <algorithm>
#include <utility>

namespace twinwarp::sim::check {
namespace {

// A block's agents: its threads, their bulk groups' reads and writes, its warps, its warpgroups' wgmma operations, the
// mbarriers that its copies complete on, and the whole.
constexpr std::uint64_t kBulkReads = 1024, kBulkWrites = 2048, kWarps = 3072, kWarpgroups = 3104, kChannels = 3136,
                        kWholeBlock = 4095;
constexpr unsigned kWarpgroupThreads = 128;

std::uint64_t agent(std::uint64_t block, std::uint64_t part) { return block * (kWholeBlock + 1) + part; }

std::uint64_t agent_of_operation(const Record& operation) {
  if (operation.manner == Manner::kProduct)
    return agent(operation.block, kWarpgroups + operation.thread / kWarpgroupThreads);
  if (operation.manner != Manner::kGrouped) return agent(operation.block, kChannels + operation.lanes);
  return agent(operation.block, (operation.is_store ? kBulkWrites : kBulkReads) + operation.thread);
}

// Whether the clock covers the record for all of its lanes at once.
bool covers_all(const VectorClock& clock, const Record& record) {
  if (clock.is_empty() || record.is_in_flight) return false;
  const auto has = [&](std::uint64_t part) { return clock[agent(record.block, part)] > record.time; };
  if (!record.is_in_proxy()) return has(kWholeBlock) || has(kWarps + record.warp());
  return clock[agent_of_operation(record)] > record.time ||
         (record.manner == Manner::kTensorMap && has(kBulkReads + record.thread));
}

bool covers_thread(const VectorClock& clock, const Record& record, unsigned thread) {
  return !record.is_in_proxy() && !record.is_in_flight && clock[agent(record.block, thread)] > record.time;
}

bool covers(const VectorClock& clock, const Record& record, unsigned thread) {
  return covers_all(clock, record) || covers_thread(clock, record, thread);
}

// Returns the bytes where `is_ordered` fails for some thread of the one record and some thread of the other.
ByteMask failing_bytes(const Record& earlier, const Record& access, ByteMask bytes, const auto& is_ordered) {
  const unsigned cell = 1U << std::min(earlier.shift(), access.shift());
  ByteMask failing = 0;
  while (bytes != 0) {
    const unsigned byte = std::countr_zero(bytes);
    const ByteMask part = bytes & mask_of(byte & -cell, cell);
    const auto holds_for = [&](unsigned thread) {
      return is_ordered(earlier.thread_at(byte), thread) &&
             (!earlier.is_pair() || is_ordered(earlier.partner_at(byte), thread));
    };
    if (!holds_for(access.thread_at(byte)) || (access.is_pair() && !holds_for(access.partner_at(byte))))
      failing |= part;
    bytes &= ~part;
  }
  return failing;
}

void for_each_scope(SyncScope widest, const auto& visit) {
  for (unsigned scope = 0; scope <= static_cast<unsigned>(widest); ++scope) visit(scope);
}

}  // namespace

void HappensBefore::start(const Task& task, const Task::Start& start, std::uint64_t block) {
  task_ = &task;
  block_ = block;
  before_below_ = task.before_below;
  dead_below_ = start.dead_below;
  blocks_in_cluster_ = task.cluster.volume();
  first_in_cluster_ = blocks_in_cluster_ == 1 ? block : block - (block - task.first_block) % blocks_in_cluster_;
  threads_ = task.block.volume();
  time_ = barrier_time_ = 1;
  const bool is_new_task = std::exchange(recent_for_, task.first_block) != task.first_block;
  if (is_new_task) {
    recent_tasks_ = {};
    at_start_ = start.known.visible;
  }
  // Workers would contend for the clocks' reference counts if each block copied them.
  if (is_new_task || has_acquired_ || warps_with_clocks_ != 0) whole_ = {.known = start.known};
  for_each_bit(std::exchange(warps_with_clocks_, 0), [&](unsigned warp) {
    WarpClocks& clocks = *clocks_[warp];
    for_each_bit(warps_[warp].lanes_ahead, [&](unsigned lane) { clocks.lanes[lane] = {}; });
    clocks.all = {};
    clocks.fence = {};
  });
  warps_ = {};
  has_acquired_ = has_fenced_ = false;
}

bool HappensBefore::at_any_level(std::uint32_t thread, const auto& test) const {
  const unsigned warp = thread / kWarpSize, lane = thread % kWarpSize;
  if (test(whole_.known)) return true;
  if ((warps_with_clocks_ >> warp & 1) == 0) return false;
  return test(clocks_[warp]->all.known) ||
         ((warps_[warp].lanes_ahead >> lane & 1) != 0 && test(clocks_[warp]->lanes[lane].known));
}

// Returns null for a task that completed long ago.
const HappensBefore::OtherTask* HappensBefore::other_task(std::uint64_t block) {
  for (const OtherTask& recent : recent_tasks_) {
    if (recent.task && recent.task->has(block)) return &recent;
  }
  std::shared_ptr<const Task> task = timeline_.task_of(block);
  if (!task) return nullptr;
  const bool is_before_start = task->is_before(*task_, at_start_);
  return &(recent_tasks_[next_recent_++ % recent_tasks_.size()] = {std::move(task), is_before_start});
}

ByteMask HappensBefore::find_unordered(const Record& earlier, const Record& access, ByteMask bytes,
                                       bool execution_suffices) {
  const Task* other = nullptr;
  if (!task_->has(earlier.block)) {
    const OtherTask* found = other_task(earlier.block);
    if (found == nullptr || found->is_before_start || timeline_.is_from_earlier_epoch(*found->task)) return 0;
    other = found->task.get();
  }
  execution_suffices |=
      !earlier.is_store || earlier.manner == Manner::kInit || (earlier.is_in_proxy() && access.is_in_proxy());
  const auto in_a_clock = [&](const Knowledge& known, const auto& test) {
    return test(known.visible) || (execution_suffices && test(known.executed));
  };
  const auto has_all = [&](const VectorClock& clock) {
    return covers_all(clock, earlier) || (other != nullptr && other->is_before(*task_, clock));
  };
  const unsigned warp = access.warp();
  if (has_acquired_ || other != nullptr) {
    if (in_a_clock(whole_.known, has_all)) return 0;
    if ((warps_with_clocks_ >> warp & 1) != 0 && in_a_clock(clocks_[warp]->all.known, has_all)) return 0;
  }
  const bool is_own_warp =
      earlier.block == block_ && earlier.warp() == warp && !earlier.is_in_proxy() && !earlier.is_in_flight;
  return failing_bytes(earlier, access, bytes, [&](unsigned theirs, unsigned own) {
    if (is_own_warp && theirs == own) return true;
    if (!has_acquired_ && other == nullptr) return false;
    const auto has_thread = [&](const VectorClock& clock) { return covers_thread(clock, earlier, theirs); };
    if (at_any_level(own, [&](const Knowledge& known) { return in_a_clock(known, has_thread); })) return true;
    return (warps_[warp].lanes_ahead >> own % kWarpSize & 1) != 0 &&
           in_a_clock(clocks_[warp]->lanes[own % kWarpSize].known, has_all);
  });
}

ByteMask HappensBefore::unfenced(const Record& earlier, const Record& access, ByteMask bytes, Proxy proxy) const {
  return failing_bytes(earlier, access, bytes, [&](unsigned theirs, unsigned own) {
    return at_any_level(own, [&](const Knowledge& known) { return covers(known.proxied[proxy], earlier, theirs); });
  });
}

bool HappensBefore::is_before_start(const Record& earlier, ByteMask bytes) {
  if (earlier.block < before_below_) return true;
  if (task_->has(earlier.block)) return false;
  const OtherTask* found = other_task(earlier.block);
  if (found == nullptr || found->is_before_start || timeline_.is_from_earlier_epoch(*found->task)) return true;
  return failing_bytes(earlier, Record(), bytes,
                       [&](unsigned theirs, unsigned) { return covers(at_start_, earlier, theirs); }) == 0;
}

bool HappensBefore::knows_of_start(std::uint64_t block, std::uint32_t thread) const {
  return at_any_level(thread, [whole = agent(block, kWholeBlock)](const Knowledge& known) {
    return known.visible[whole] != 0 || known.executed[whole] != 0;
  });
}

std::uint32_t HappensBefore::all_lanes(unsigned warp) const {
  return ~0U >> (kWarpSize - std::min(kWarpSize, threads_ - warp * kWarpSize));
}

HappensBefore::WarpClocks& HappensBefore::clocks_of(unsigned warp) {
  if (!clocks_[warp]) clocks_[warp] = std::make_unique<WarpClocks>();
  warps_with_clocks_ |= 1U << warp;
  return *clocks_[warp];
}

void HappensBefore::extend(WarpLanes lanes, const auto& change) {
  WarpClocks& clocks = clocks_of(lanes.warp);
  if (lanes.mask == all_lanes(lanes.warp)) return change(clocks.all);
  warps_[lanes.warp].lanes_ahead |= lanes.mask;
  for_each_bit(lanes.mask, [&](unsigned lane) { change(clocks.lanes[lane]); });
}

void HappensBefore::sync_lanes(WarpLanes lanes, bool are_all_live) {
  Warp& warp = warps_[lanes.warp];
  if (!are_all_live && lanes.mask != all_lanes(lanes.warp)) return acquire(lanes, release(lanes));
  warp.time = ++time_;
  if ((warps_with_clocks_ >> lanes.warp & 1) == 0) return;
  WarpClocks& clocks = *clocks_[lanes.warp];
  settle_fence({lanes.warp, ~0U});
  for_each_bit(std::exchange(warp.lanes_ahead, 0),
               [&](unsigned lane) { clocks.all |= std::exchange(clocks.lanes[lane], {}); });
  if (LazyFence& fence = clocks.fence; std::exchange(fence.lanes, 0) != 0) {
    fence.base.visible |= VectorClock(agent(block_, kWarps + lanes.warp), fence.time);
    for_each_scope(fence.scope, [&](unsigned scope) { clocks.all.fenced[scope] |= fence.base; });
  }
}

void HappensBefore::sync_block() {
  for_each_bit(warps_with_clocks_, [&](unsigned warp) {
    sync_lanes({warp, ~0U}, true);
    whole_ |= std::exchange(clocks_[warp]->all, {});
  });
  barrier_time_ = ++time_;
}

SyncState HappensBefore::release_warp(unsigned warp) {
  SyncState all = clocks_of(warp).all;
  all.known.visible |= VectorClock(agent(block_, kWarps + warp), warps_[warp].time);
  return all;
}

// What every lane of the warp knows.
Knowledge HappensBefore::knowledge_of_warp(unsigned warp) {
  Knowledge known = whole_.known;
  known |= clocks_of(warp).all.known;
  known.visible |= VectorClock(agent(block_, kWarps + warp), warps_[warp].time) |
                   VectorClock(agent(block_, kWholeBlock), barrier_time_);
  return known;
}

// What any of the lanes knows, with their own accesses so far.
Knowledge HappensBefore::knowledge_of(WarpLanes lanes) {
  Knowledge known = knowledge_of_warp(lanes.warp);
  for_each_bit(lanes.mask & warps_[lanes.warp].lanes_ahead,
               [&](unsigned lane) { known |= clocks_[lanes.warp]->lanes[lane].known; });
  ++time_;
  VectorClock own;
  if (lanes.mask == all_lanes(lanes.warp)) {
    own = VectorClock(agent(block_, kWarps + lanes.warp), time_);
  } else {
    for_each_bit(lanes.mask,
                 [&](unsigned lane) { own |= VectorClock(agent(block_, lanes.warp * kWarpSize + lane), time_); });
  }
  known.visible |= own;
  return known;
}

// Gives those of the lanes that have a lazy fence their clocks. A fence of the whole warp stays lazy if all are asked
// for, since one clock then does for them.
void HappensBefore::settle_fence(WarpLanes lanes) {
  WarpClocks& clocks = clocks_of(lanes.warp);
  LazyFence& fence = clocks.fence;
  if (lanes.mask == ~0U && fence.lanes == all_lanes(lanes.warp)) return;
  const std::uint32_t settled = fence.lanes & lanes.mask;
  fence.lanes &= ~settled;
  warps_[lanes.warp].lanes_ahead |= settled;
  for_each_bit(settled, [&](unsigned lane) {
    Knowledge known = fence.base;
    known.visible |= VectorClock(agent(block_, lanes.warp * kWarpSize + lane), fence.time);
    for_each_scope(fence.scope, [&](unsigned scope) { clocks.lanes[lane].fenced[scope] |= known; });
  });
}

Scoped HappensBefore::fenced_by(WarpLanes lanes) {
  Scoped all = whole_.fenced;
  if (!has_fenced_) return all;
  const WarpClocks& clocks = clocks_of(lanes.warp);
  for_each_bit(lanes.mask & clocks.fence.lanes, [&](unsigned lane) { settle_fence({lanes.warp, 1U << lane}); });
  for_each_scope(SyncScope::kDevice, [&](unsigned scope) {
    all[scope] |= clocks.all.fenced[scope];
    for_each_bit(lanes.mask & warps_[lanes.warp].lanes_ahead,
                 [&](unsigned lane) { all[scope] |= clocks.lanes[lane].fenced[scope]; });
  });
  return all;
}

SyncState HappensBefore::release(WarpLanes lanes) {
  SyncState all{.known = knowledge_of(lanes), .fenced = fenced_by(lanes), .pending = whole_.pending};
  const WarpClocks& clocks = clocks_of(lanes.warp);
  for_each_scope(SyncScope::kDevice, [&](unsigned scope) {
    all.pending[scope] |= clocks.all.pending[scope];
    for_each_bit(lanes.mask & warps_[lanes.warp].lanes_ahead,
                 [&](unsigned lane) { all.pending[scope] |= clocks.lanes[lane].pending[scope]; });
  });
  return all;
}

void HappensBefore::acquire(WarpLanes lanes, const SyncState& state) {
  extend(lanes, [&](SyncState& own) { own |= state; });
  has_acquired_ |= !state.known.is_empty();
  has_fenced_ |= !state.fenced.at(SyncScope::kBlock).is_empty();
}

void HappensBefore::fence(WarpLanes lanes, SyncScope widest) {
  WarpClocks& clocks = clocks_of(lanes.warp);
  SyncState acquired;
  for_each_scope(widest,
                 [&](unsigned scope) { (acquired.known |= whole_.pending[scope]) |= clocks.all.pending[scope]; });
  if (!acquired.known.is_empty()) acquire(lanes, acquired);
  has_fenced_ = true;

  const std::uint32_t ahead = lanes.mask & warps_[lanes.warp].lanes_ahead, others = lanes.mask & ~ahead;
  for_each_bit(ahead, [&](unsigned lane) {
    SyncState& own = clocks.lanes[lane];
    for_each_scope(widest, [&](unsigned scope) {
      has_acquired_ |= !own.pending[scope].is_empty();
      own.known |= std::exchange(own.pending[scope], {});
    });
    const Knowledge known = knowledge_of({lanes.warp, 1U << lane});
    for_each_scope(widest, [&](unsigned scope) { own.fenced[scope] |= known; });
  });
  if (others == 0) return;
  const std::uint32_t superseded = clocks.fence.scope <= widest ? others : 0;
  for_each_bit(clocks.fence.lanes & ~superseded, [&](unsigned lane) { settle_fence({lanes.warp, 1U << lane}); });
  clocks.fence = {others, ++time_, widest, knowledge_of_warp(lanes.warp)};
}

void HappensBefore::strong_read(WarpLanes lanes, const Release& found, bool acquires, SyncScope widest) {
  const std::array is_for_us = {found.block == block_, found.cluster == first_in_cluster_, true};
  SyncState state;
  for_each_scope(widest, [&](unsigned scope) {
    if (is_for_us[scope]) (acquires ? state.known : state.pending[scope]) |= found.knowledge[scope];
  });
  acquire(lanes, state);
}

void HappensBefore::strong_write(WarpLanes lanes, Release& left, bool releases, SyncScope widest) {
  if (left.block < dead_below_) left = {};
  if (std::exchange(left.block, block_) != block_) left.knowledge.at(SyncScope::kBlock) = {};
  if (std::exchange(left.cluster, first_in_cluster_) != first_in_cluster_) left.knowledge.at(SyncScope::kCluster) = {};
  const Scoped fenced = fenced_by(lanes);
  const Knowledge now = releases ? knowledge_of(lanes) : Knowledge();
  for_each_scope(widest, [&](unsigned scope) { (left.knowledge[scope] |= fenced[scope]) |= now; });
}

void HappensBefore::fence_proxy(WarpLanes lanes, Proxy proxy) {
  const VectorClock fenced = knowledge_of(lanes).visible;
  extend(lanes, [&](SyncState& own) {
    own.known.proxied[proxy] |= fenced;
    // Knowledge that is otherwise empty would not be passed on.
    own.known.visible |= VectorClock(agent(block_, kWholeBlock), barrier_time_);
  });
}

Knowledge HappensBefore::completion_of(const Record& operation) const {
  return {.visible = VectorClock(agent_of_operation(operation), std::uint64_t{operation.time} + 1)};
}

}  // namespace twinwarp::sim::check
