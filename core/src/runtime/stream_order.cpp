#include "runtime/stream_order.h"

#include <algorithm>

namespace twinwarp::internal {

StreamOrder::StreamOrder(backend::Backend& backend)
    : default_stream_(backend.create_stream()), default_event_(backend.create_event()) {}

void StreamOrder::join(Member& member) {
  const std::lock_guard lock(mutex_);
  members_.push_back(&member);
}

void StreamOrder::leave(Member& member) noexcept {
  const std::lock_guard lock(mutex_);
  std::erase(members_, &member);
  if (!member.has_new_work) return;
  try {
    member.stream->record(*member.event);
    left_behind_.push_back(std::move(member.event));
    std::erase_if(left_behind_, [](const auto& event) { return event->reached(); });
  } catch (const std::exception&) {
    left_behind_.clear();  // The device has faulted, so no later work will run.
  }
}

void StreamOrder::before_default() {
  if (blocking_work_ == blocking_work_awaited_) return;
  const std::lock_guard lock(mutex_);
  const std::uint64_t work = blocking_work_;
  for (Member* member : members_) {
    if (!member->has_new_work.exchange(false)) continue;
    member->stream->record(*member->event);
    default_stream_->wait(*member->event);
  }
  for (const auto& event : left_behind_) default_stream_->wait(*event);
  left_behind_.clear();
  // Last, so that no other thread's work slips in ahead of the waits.
  blocking_work_awaited_ = work;
}

void StreamOrder::before(Member& member) {
  if (default_work_ == member.default_work_awaited) return;
  const std::lock_guard lock(mutex_);
  const std::uint64_t work = default_work_;
  if (default_work_recorded_ != work) default_stream_->record(*default_event_);
  default_work_recorded_ = work;
  member.stream->wait(*default_event_);
  member.default_work_awaited = work;
}

void StreamOrder::after(Member& member) {
  member.has_new_work = true;
  ++blocking_work_;
}

bool StreamOrder::default_idle() {
  const std::lock_guard lock(mutex_);
  return default_stream_->idle() &&
         std::ranges::all_of(members_, [](const Member* member) { return member->stream->idle(); }) &&
         std::ranges::all_of(left_behind_, [](const auto& event) { return event->reached(); });
}

}  // namespace twinwarp::internal
