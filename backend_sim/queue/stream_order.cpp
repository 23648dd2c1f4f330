#include "backend_sim/queue/stream_order.h"

#include "core/backend_api/backend.h"

namespace twinwarp::sim::queue {

std::shared_ptr<StreamOrder::StreamState> StreamOrder::create(StreamKind kind) {
  using enum observe::StreamInfo::Kind;
  auto stream = std::make_shared<StreamState>(kind == StreamKind::kBlocking ? kBlocking : kNonBlocking);
  const std::lock_guard lock(mutex_);
  std::erase_if(blocking_, [](const auto& tasks) { return tasks.expired(); });
  if (kind == StreamKind::kBlocking) blocking_.emplace_back(stream->tasks);
  return stream;
}

std::shared_ptr<StreamOrder::StreamState> StreamOrder::find(NativeHandle handle) {
  if (handle == backend::legacy_stream()) return legacy_;
  if (handle != backend::per_thread_stream()) return streams.at(handle);
  const std::lock_guard lock(per_thread_mutex_);
  auto& stream = per_thread_[std::this_thread::get_id()];
  if (!stream) stream = create(StreamKind::kBlocking);
  return stream;
}

void StreamOrder::order_with_legacy(const StreamState& stream) {
  if (&stream == legacy_.get()) {
    for (const Tasks& tasks : busy_blocking_streams()) follow(stream.tasks, tasks);
  } else if (stream.info.kind == observe::StreamInfo::Kind::kBlocking && !queue_.is_idle(*legacy_->tasks)) {
    follow(stream.tasks, legacy_->tasks);
  }
}

bool StreamOrder::is_idle(const StreamState& stream) {
  return queue_.is_idle(*stream.tasks) && (&stream != legacy_.get() || busy_blocking_streams().empty());
}

void StreamOrder::wait_for(const StreamState& stream) {
  if (&stream == legacy_.get()) order_with_legacy(stream);
  queue_.wait_for(*stream.tasks);
}

std::vector<StreamOrder::Tasks> StreamOrder::busy_blocking_streams() {
  const std::lock_guard lock(mutex_);
  std::vector<Tasks> busy;
  for (const auto& known : blocking_) {
    if (Tasks tasks = known.lock(); tasks && !queue_.is_idle(*tasks)) busy.push_back(std::move(tasks));
  }
  return busy;
}

void StreamOrder::follow(const Tasks& later, const Tasks& earlier) {
  const auto marker = std::make_shared<Marker>();
  queue_.submit(earlier, Signal{marker});
  queue_.submit(later, Await{marker});
}

}  // namespace twinwarp::sim::queue
