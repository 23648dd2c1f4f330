#include "backend_sim/check/timeline.h"

#include <algorithm>
#include <utility>

namespace twinwarp::sim::check {
namespace {

constexpr std::uint64_t kStreamAgents = std::uint64_t{1} << 63;  // Keeps streams apart from threads.

// If the host never waits for some stream, races with tasks further back than this go unseen.
constexpr std::size_t kMaxTasks = 1 << 17;

}  // namespace

VectorClock Timeline::next_after(const Stream& stream) const {
  VectorClock clock = stream.own.clock | host_;
  if (stream.rule == Rule::kNonBlocking) return clock;
  return clock | (stream.rule == Rule::kLegacy ? stream.device.blocking : stream.device.legacy);
}

std::shared_ptr<const Task> Timeline::append(Task task) {
  task.first_block = std::exchange(next_block_, next_block_ + task.blocks);
  if (tasks_.size() == kMaxTasks) {
    tasks_.pop_front();
    known_to_host_ -= known_to_host_ != 0;
  }
  return tasks_.emplace_back(std::make_shared<Task>(std::move(task)));
}

std::shared_ptr<const Task> Timeline::add(Task task, const Stream& stream) {
  const std::lock_guard lock(mutex_);
  if (stream.own.agent == 0) stream.own.agent = kStreamAgents | ++streams_;
  task.after = next_after(stream);
  task.stream = stream.own.agent;
  task.sequence = next_block_;
  task.settled_below = known_to_host_ < tasks_.size() ? tasks_[known_to_host_]->first_block : next_block_;
  stream.own.clock = task.after | VectorClock(task.stream, task.sequence);
  stream.device.all |= stream.own.clock;
  if (stream.rule != Rule::kNonBlocking)
    (stream.rule == Rule::kLegacy ? stream.device.legacy : stream.device.blocking) |= stream.own.clock;
  return append(std::move(task));
}

std::shared_ptr<const Task> Timeline::add_child(Task task, const Task& parent) {
  const std::lock_guard lock(mutex_);
  task.after = parent.after | VectorClock(parent.stream, parent.sequence);
  task.stream = parent.stream;
  task.sequence = parent.sequence;
  task.settled_below = parent.settled_below;
  return append(std::move(task));
}

// Recording or waiting for an event is work in the stream too.
VectorClock Timeline::record(const Stream& stream) {
  wait(stream, {});
  const std::lock_guard lock(mutex_);
  return stream.own.clock;
}

void Timeline::wait(const Stream& stream, const VectorClock& event) {
  const std::lock_guard lock(mutex_);
  stream.own.clock = next_after(stream) | event;
  stream.device.all |= event;
  if (stream.rule != Rule::kNonBlocking)
    (stream.rule == Rule::kLegacy ? stream.device.legacy : stream.device.blocking) |= stream.own.clock;
}

// A task is dropped once no unfinished task can be concurrent with it.
void Timeline::join_into_host(const VectorClock& clock) {
  host_ |= clock;
  const auto is_known = [&](const Task& task) { return host_[task.stream] >= task.sequence; };
  while (known_to_host_ < tasks_.size() && is_known(*tasks_[known_to_host_])) ++known_to_host_;
  std::uint64_t needed = next_block_;
  if (known_to_host_ < tasks_.size()) needed = tasks_[known_to_host_]->settled_below;
  for (; known_to_host_ != 0 && tasks_.front()->first_block < needed; --known_to_host_) tasks_.pop_front();
  if (tasks_.empty()) host_ = {};
}

void Timeline::host_waits(const VectorClock& clock) {
  const std::lock_guard lock(mutex_);
  join_into_host(clock);
}

void Timeline::host_waits(const Stream& stream) {
  const std::lock_guard lock(mutex_);
  join_into_host(stream.rule == Rule::kLegacy ? next_after(stream) : stream.own.clock);
}

void Timeline::host_waits(const DeviceClocks& device) {
  const std::lock_guard lock(mutex_);
  join_into_host(device.all);
}

// The task has not ended, so no task is dropped.
void Timeline::host_waits(const Task& task) {
  const std::lock_guard lock(mutex_);
  host_ |= task.after | VectorClock(task.stream, task.sequence);
}

void Timeline::begin_epoch() {
  const std::lock_guard lock(mutex_);
  ++epoch_;
}

std::uint64_t Timeline::blocks_so_far() {
  const std::lock_guard lock(mutex_);
  return next_block_;
}

void Timeline::start(const Task& task) {
  const std::lock_guard lock(mutex_);
  task.started_in = std::min(task.started_in, epoch_);
  latest_started_ = std::max(latest_started_, task.sequence);
}

bool Timeline::is_from_earlier_epoch(const Task& task) {
  const std::lock_guard lock(mutex_);
  return task.started_in < epoch_;
}

std::shared_ptr<const Task> Timeline::task_of(std::uint64_t block) {
  const std::lock_guard lock(mutex_);
  const auto next = std::ranges::upper_bound(tasks_, block, {}, [](const auto& task) { return task->first_block; });
  return next == tasks_.begin() ? nullptr : *std::prev(next);
}

bool Timeline::has_started_from(std::uint64_t block) {
  const std::lock_guard lock(mutex_);
  return latest_started_ >= block;
}

}  // namespace twinwarp::sim::check
