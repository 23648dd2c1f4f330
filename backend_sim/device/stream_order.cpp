#include "backend_sim/device/stream_order.h"

#include "core/backend_api/backend.h"

namespace twinwarp::sim {

std::shared_ptr<StreamOrder::StreamState> StreamOrder::create(StreamKind kind) {
  auto stream = std::make_shared<StreamState>(StreamState{kind});
  const std::lock_guard lock(mutex_);
  std::erase_if(blocking_, [](const auto& line) { return line.expired(); });
  if (kind == StreamKind::kBlocking) blocking_.emplace_back(stream->line);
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

void StreamOrder::take_turn(const StreamState& stream) {
  if (&stream == legacy_.get()) {
    for (const Line& line : busy_blocking_lines()) follow(stream.line, line);
  } else if (stream.kind == StreamKind::kBlocking && !queue_.is_idle(*legacy_->line)) {
    follow(stream.line, legacy_->line);
  }
}

bool StreamOrder::is_idle(const StreamState& stream) {
  return queue_.is_idle(*stream.line) && (&stream != legacy_.get() || busy_blocking_lines().empty());
}

void StreamOrder::wait_for(const StreamState& stream) {
  if (&stream == legacy_.get()) take_turn(stream);
  queue_.wait_for(*stream.line);
}

std::vector<StreamOrder::Line> StreamOrder::busy_blocking_lines() {
  const std::lock_guard lock(mutex_);
  std::vector<Line> busy;
  for (const auto& known : blocking_) {
    if (Line line = known.lock(); line && !queue_.is_idle(*line)) busy.push_back(std::move(line));
  }
  return busy;
}

void StreamOrder::follow(const Line& later, const Line& earlier) {
  const auto marker = std::make_shared<Queue::Marker>();
  queue_.submit(earlier, Queue::Signal{marker});
  queue_.submit(later, Queue::Await{marker});
}

}  // namespace twinwarp::sim
