#include "backend_sim/check/order/timeline.h"

#include <algorithm>
#include <utility>

namespace twinwarp::sim::check {
namespace {

constexpr std::uint64_t kStreamAgents = std::uint64_t{1} << 63;  // Keeps streams apart from threads.
constexpr std::uint64_t kHostAgent = kStreamAgents | 1;

// If the host never waits for some stream, a race with a task further back than this does not name its kernel.
constexpr std::size_t kMaxDescribedTasks = 1 << 17;
constexpr std::size_t kMaxListeners = 64;  // With so many, any task may have met the host.

}  // namespace

// A task ends only with its children, so knowing an ancestor is enough, unless that is an ancestor of `other` too.
bool Task::is_before(const Task& other, const VectorClock& clock) const {
  for (const Task* task = this; task != nullptr; task = task->parent.get()) {
    for (const Task* ancestor = other.parent.get(); ancestor != nullptr; ancestor = ancestor->parent.get()) {
      if (ancestor == task) return false;
    }
    if (clock[task->stream] >= task->sequence) return true;
  }
  return false;
}

std::uint64_t Timeline::new_agent() { return kStreamAgents | ++agents_; }

// What the stream's next task follows, besides the stream's own work.
VectorClock Timeline::implied_for(const Stream& stream) const {
  if (stream.rule == Rule::kNonBlocking) return host_;
  return host_ | (stream.rule == Rule::kLegacy ? stream.device.blocking : stream.device.legacy);
}

std::uint64_t Timeline::first_unsettled() const {
  return known_to_host_ < slots_.size() ? slots_[known_to_host_].first_block : next_block_;
}

// No unfinished task, and no later one, can be concurrent with the blocks below this.
std::uint64_t Timeline::dead_below() const {
  return known_to_host_ < slots_.size() ? slots_[known_to_host_].settled_below : next_block_;
}

std::shared_ptr<const Task> Timeline::append(Task task) {
  task.first_block = std::exchange(next_block_, next_block_ + task.blocks);
  for (; shortened_ + kMaxDescribedTasks < slots_.size() && slots_[shortened_].task.use_count() == 1; ++shortened_)
    slots_[shortened_].task.reset();
  auto kept = std::make_shared<const Task>(std::move(task));
  slots_.push_back({kept->first_block, kept->settled_below, kept->root().stream, kept->root().sequence, kept});
  return kept;
}

std::shared_ptr<const Task> Timeline::add(Task task, const Stream& stream) {
  const std::lock_guard lock(mutex_);
  StreamClock& own = stream.own;
  if (own.agent == 0) own.agent = new_agent();
  const VectorClock implied = implied_for(stream);
  task.after = own.clock | implied;
  task.stream = own.agent;
  task.sequence = next_block_;
  task.settled_below = first_unsettled();

  const bool follows_all =
      task.settled_below == next_block_ ||
      (ordered_below_ == next_block_ && task.after[slots_.back().stream] >= slots_.back().sequence);
  if (follows_all) ordered_below_ = next_block_ + task.blocks;
  task.before_below = own.before_below = follows_all ? next_block_ : std::max(task.settled_below, own.before_below);
  if (std::exchange(own.allows_early_start, false) && own.last_launch && !task.kernel.empty()) {
    task.before_below = task.settled_below;
    task.progress = {.primary = own.last_launch, .early = own.since_last_launch | implied};
  }

  own.clock = task.after | VectorClock(task.stream, task.sequence);
  stream.device.all |= own.clock;
  if (stream.rule != Rule::kNonBlocking)
    (stream.rule == Rule::kLegacy ? stream.device.legacy : stream.device.blocking) |= own.clock;
  if (task.is_host_access) task.listeners = listeners_;
  auto added = append(std::move(task));
  if (added->may_signal_host && listeners_.size() < kMaxListeners) listeners_.push_back(added);
  own.last_launch = added->kernel.empty() ? nullptr : added;
  own.since_last_launch = {};
  return added;
}

void Timeline::allow_early_start(const Stream& stream) {
  const std::lock_guard lock(mutex_);
  stream.own.allows_early_start = true;
}

std::shared_ptr<const Task> Timeline::add_child(Task task, std::shared_ptr<const Task> parent, StreamClock* stream) {
  const std::lock_guard lock(mutex_);
  task.settled_below = parent->settled_below;
  task.before_below = parent->before_below;
  if (stream == nullptr) {
    task.after = parent->after | VectorClock(parent->stream, parent->sequence);
    task.stream = parent->stream;
    task.sequence = parent->sequence;
    task.parent = parent->parent;
    return append(std::move(task));
  }
  if (stream->agent == 0) stream->agent = new_agent();
  task.after |= stream->clock;
  task.stream = stream->agent;
  task.sequence = next_block_;
  task.parent = std::move(parent);
  stream->clock = task.after | VectorClock(task.stream, task.sequence);
  return append(std::move(task));
}

std::shared_ptr<const Task> Timeline::add_host_access(backend::HostStack stack) {
  const std::lock_guard lock(mutex_);
  auto task = append({.settled_below = first_unsettled(),
                      .before_below = first_unsettled(),
                      .stream = kHostAgent,
                      .sequence = next_block_,
                      .after = host_,
                      .call = "the host",
                      .issued = std::move(stack),
                      .is_host_access = true,
                      .listeners = listeners_});
  host_ |= VectorClock(task->stream, task->sequence);
  return task;
}

// Recording or waiting for an event is work in the stream too.
VectorClock Timeline::record(const Stream& stream) {
  wait(stream, {});
  const std::lock_guard lock(mutex_);
  return stream.own.clock;
}

void Timeline::wait(const Stream& stream, const VectorClock& event) {
  const std::lock_guard lock(mutex_);
  stream.own.clock |= implied_for(stream) | event;
  stream.own.since_last_launch |= event;
  stream.device.all |= event;
  if (stream.rule != Rule::kNonBlocking)
    (stream.rule == Rule::kLegacy ? stream.device.legacy : stream.device.blocking) |= stream.own.clock;
}

void Timeline::join_into_host(const VectorClock& clock) {
  host_ |= clock;
  std::erase_if(listeners_, [&](const auto& task) { return clock[task->stream] >= task->sequence; });
  const auto is_known = [&](const Slot& slot) { return host_[slot.stream] >= slot.sequence; };
  while (known_to_host_ < slots_.size() && is_known(slots_[known_to_host_])) ++known_to_host_;
  for (const std::uint64_t needed = dead_below(); known_to_host_ != 0 && slots_.front().first_block < needed;
       --known_to_host_) {
    slots_.pop_front();
    shortened_ -= shortened_ != 0 ? 1 : 0;
  }
  if (slots_.empty()) host_ = {};
}

void Timeline::host_waits(const VectorClock& clock) {
  const std::lock_guard lock(mutex_);
  join_into_host(clock);
}

void Timeline::host_waits(const Stream& stream) {
  const std::lock_guard lock(mutex_);
  join_into_host(stream.rule == Rule::kLegacy ? stream.own.clock | implied_for(stream) : stream.own.clock);
}

void Timeline::host_waits(const DeviceClocks& device) {
  const std::lock_guard lock(mutex_);
  join_into_host(device.all);
}

// The task has not ended, so no task is dropped.
void Timeline::host_waits(const Task& task) {
  const std::lock_guard lock(mutex_);
  host_ |= task.root().after | VectorClock(task.root().stream, task.root().sequence);
}

bool Timeline::has_host_waited_for(const Task& task) {
  const std::lock_guard lock(mutex_);
  return task.first_block < first_unsettled() || host_[task.stream] >= task.sequence;
}

void Timeline::note_meeting_with_host(const Task& task) {
  const std::lock_guard lock(mutex_);
  task.root().progress.has_met_host = true;
}

bool Timeline::may_have_met(const Task& access, const Task& task) {
  const std::lock_guard lock(mutex_);
  if (task.root().progress.has_met_host || access.listeners.size() == kMaxListeners) return true;
  return std::ranges::any_of(access.listeners, [&](const auto& listener) {
    return listener->progress.has_met_host && task.root().after[listener->stream] >= listener->sequence;
  });
}

bool Timeline::is_from_earlier_epoch(const Task& task) {
  if (epoch_ == 0) return false;
  const std::lock_guard lock(mutex_);
  return task.progress.started_in < epoch_;
}

Task::Start Timeline::start(const Task& task) {
  const std::lock_guard lock(mutex_);
  Task::Progress& progress = task.progress;
  progress.started_in = std::min<std::uint64_t>(progress.started_in, epoch_);
  latest_started_ = std::max(latest_started_, task.root().sequence);
  Task::Start start{{.visible = task.after}, std::min(dead_below(), task.settled_below)};
  if (const auto primary = std::exchange(progress.primary, {})) {
    start.known.visible = progress.early | primary->progress.at_trigger;
    // With no trigger, its blocks have exited, though their writes need not be visible.
    if (!primary->progress.has_triggered) start.known.executed = task.after;
  }
  progress.at_trigger = start.known.visible;
  return start;
}

void Timeline::note_trigger(const Task& task) {
  const std::lock_guard lock(mutex_);
  task.progress.has_triggered = true;
}

void Timeline::note_wait_before_trigger(const Task& task) {
  const std::lock_guard lock(mutex_);
  task.progress.at_trigger = task.after;
}

std::uint64_t Timeline::blocks_so_far() {
  const std::lock_guard lock(mutex_);
  return next_block_;
}

bool Timeline::has_started_from(std::uint64_t block) {
  const std::lock_guard lock(mutex_);
  return latest_started_ >= block;
}

std::shared_ptr<const Task> Timeline::task_of(std::uint64_t block) {
  const std::lock_guard lock(mutex_);
  const auto next = std::ranges::upper_bound(slots_, block, {}, &Slot::first_block);
  if (next == slots_.begin()) return nullptr;
  const Slot& slot = *std::prev(next);
  if (slot.task) return slot.task;
  return std::make_shared<Task>(Task{.first_block = slot.first_block,
                                     .blocks = next->first_block - slot.first_block,
                                     .stream = slot.stream,
                                     .sequence = slot.sequence,
                                     .progress = {.started_in = 0}});
}

}  // namespace twinwarp::sim::check
