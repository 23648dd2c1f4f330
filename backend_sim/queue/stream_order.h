#pragma once

#include <map>
#include <thread>

#include "backend_sim/queue/handles.h"
#include "backend_sim/queue/queue.h"

namespace twinwarp::sim::queue {

// A device's streams and events, and CUDA's rule for the legacy stream: its work waits for that of every blocking
// stream, and theirs for its.
class StreamOrder {
 public:
  struct StreamState {
    explicit StreamState(observe::StreamInfo::Kind kind) : info{kind} {}

    observe::StreamInfo info;
    std::shared_ptr<StreamTasks> tasks = std::make_shared<StreamTasks>();
  };
  using EventState = std::atomic<std::shared_ptr<Marker>>;  // The event's latest record.

  explicit StreamOrder(Queue& queue) : queue_(queue) {}

  std::shared_ptr<StreamState> create(StreamKind kind);
  // Also resolves the legacy and per-thread default streams.
  std::shared_ptr<StreamState> find(NativeHandle handle);

  // Makes the stream's later work wait as the legacy stream's rule requires.
  void order_with_legacy(const StreamState& stream);
  bool is_idle(const StreamState& stream);
  void wait_for(const StreamState& stream);

  Handles<StreamState> streams{"stream"};
  Handles<EventState> events{"event"};

 private:
  using Tasks = std::shared_ptr<StreamTasks>;

  std::vector<Tasks> busy_blocking_streams();
  void follow(const Tasks& later, const Tasks& earlier);

  Queue& queue_;
  const std::shared_ptr<StreamState> legacy_ = std::make_shared<StreamState>(observe::StreamInfo::Kind::kLegacy);
  std::mutex mutex_;
  std::vector<std::weak_ptr<StreamTasks>> blocking_;  // Tasks outlive a destroyed stream.
  std::mutex per_thread_mutex_;
  std::map<std::thread::id, std::shared_ptr<StreamState>> per_thread_;
};

}  // namespace twinwarp::sim::queue
