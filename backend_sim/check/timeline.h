// The order between launches and copies, as the program's API calls define it, and never by timing. All host threads
// count as one.
#pragma once

#include <deque>
#include <mutex>

#include "backend_sim/check/vector_clock.h"
#include "backend_sim/observe/subjects.h"
#include "core/backend_api/checks.h"

namespace twinwarp::sim::check {

// A launch, a copy, a memset or a host task. Its blocks have numbers that are unique in the process. All but a launch
// have one block.
struct Task {
  bool has(std::uint64_t block) const { return block - first_block < blocks; }

  std::uint64_t first_block = 0, blocks = 1;
  std::uint64_t settled_below = 0;  // Blocks with lower numbers are ordered before it.
  std::uint64_t stream = 0;         // The stream's agent in vector clocks.
  std::uint64_t sequence = 0;       // The task's logical time in that stream.
  VectorClock after;
  mutable std::uint64_t started_in = UINT64_MAX;  // An epoch.

  std::string kernel;  // Only for a launch.
  std::string call;    // Only for a host task.
  Dim3 grid, block, cluster;
  backend::HostStack issued;  // Where it was submitted, unless it is a launch.
};

// What happens before a stream's next task.
struct StreamClock {
  std::uint64_t agent = 0;
  VectorClock clock;
};

// The joined clocks of a device's streams.
struct DeviceClocks {
  VectorClock all, blocking, legacy;
};

class Timeline {
 public:
  using Rule = observe::StreamInfo::Kind;
  struct Stream {
    StreamClock& own;
    DeviceClocks& device;
    Rule rule;
  };

  std::shared_ptr<const Task> add(Task task, const Stream& stream);
  // A nested launch takes its parent's position in the stream.
  std::shared_ptr<const Task> add_child(Task task, const Task& parent);

  VectorClock record(const Stream& stream);
  void wait(const Stream& stream, const VectorClock& event);
  void host_waits(const VectorClock& clock);
  void host_waits(const Stream& stream);
  void host_waits(const DeviceClocks& device);
  void host_waits(const Task& task);

  // A wait for a word in memory, or for another process, may have been for any task that has started.
  void begin_epoch();
  void start(const Task& task);

  std::uint64_t blocks_so_far();
  // Whether any task has started that was submitted since `blocks_so_far` gave this.
  bool has_started_from(std::uint64_t block);
  // Returns null for a task that completed long ago.
  std::shared_ptr<const Task> task_of(std::uint64_t block);
  bool is_from_earlier_epoch(const Task& task);

 private:
  VectorClock next_after(const Stream& stream) const;
  std::shared_ptr<const Task> append(Task task);
  void join_into_host(const VectorClock& clock);

  std::mutex mutex_;
  VectorClock host_;
  std::deque<std::shared_ptr<const Task>> tasks_;
  std::size_t known_to_host_ = 0;  // The number of leading tasks that the host has waited for.
  std::uint64_t next_block_ = 1, streams_ = 0, epoch_ = 0, latest_started_ = 0;
};

}  // namespace twinwarp::sim::check
