#pragma once

#include <map>
#include <thread>

#include "backend_sim/check/timeline.h"
#include "backend_sim/device/handles.h"
#include "backend_sim/device/queue.h"

namespace twinwarp::sim {

// A device's streams and events, and CUDA's rule for the legacy stream: its work waits for that of every blocking
// stream, and theirs for its.
class StreamOrder {
 public:
  struct StreamState {
    StreamKind kind;
    std::shared_ptr<Queue::Line> line = std::make_shared<Queue::Line>();
    check::StreamClock clock;
  };
  using EventState = std::atomic<std::shared_ptr<Queue::Marker>>;  // The latest record.

  explicit StreamOrder(Queue& queue) : queue_(queue) {}

  std::shared_ptr<StreamState> create(StreamKind kind);
  // It also knows the handles of the legacy stream and of the calling thread's.
  std::shared_ptr<StreamState> find(NativeHandle handle);

  // Makes the stream's later work wait as the rule says.
  void take_turn(const StreamState& stream);
  bool is_legacy(const StreamState& stream) const { return &stream == legacy_.get(); }
  bool is_idle(const StreamState& stream);
  void wait_for(const StreamState& stream);

  Handles<StreamState> streams{"stream"};
  Handles<EventState> events{"event"};
  check::DeviceClocks clocks;

 private:
  using Line = std::shared_ptr<Queue::Line>;

  std::vector<Line> busy_blocking_lines();
  void follow(const Line& later, const Line& earlier);

  Queue& queue_;
  const std::shared_ptr<StreamState> legacy_ = std::make_shared<StreamState>(StreamState{StreamKind::kBlocking});
  std::mutex mutex_;
  std::vector<std::weak_ptr<Queue::Line>> blocking_;  // A line outlives its stream for as long as it has work.
  std::mutex per_thread_mutex_;
  std::map<std::thread::id, std::shared_ptr<StreamState>> per_thread_;
};

}  // namespace twinwarp::sim
