// The order between launches and copies, as the program's API calls define it, and never by timing. All host threads
// count as one.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "backend_sim/check/order/knowledge.h"
#include "backend_sim/observe/subjects.h"
#include "core/backend_api/checks.h"

namespace twinwarp::sim::check {

// A launch, a copy, a memset, a host task, an allocation or a free in stream order, or an access by the host. Its
// blocks have numbers that are unique in the process. All but a launch have one block.
struct Task {
  // What a task knows when it starts.
  struct Start {
    Knowledge known;
    std::uint64_t dead_below = 0;
  };

  bool has(std::uint64_t block) const { return block - first_block < blocks; }
  const Task& root() const { return parent ? parent->root() : *this; }
  // Whether all of this task happens before the accesses of `other` that know the clock.
  bool is_before(const Task& other, const VectorClock& clock) const;

  std::uint64_t first_block = 0, blocks = 1;
  std::uint64_t settled_below = 0;  // The host had waited for the blocks with lower numbers.
  std::uint64_t before_below = 0;   // The blocks with lower numbers are ordered before it.
  std::uint64_t stream = 0;         // The stream's agent in vector clocks.
  std::uint64_t sequence = 0;       // The task's logical time in that stream.
  VectorClock after;
  std::shared_ptr<const Task> parent;  // For a kernel's launch.

  std::string kernel;  // Only for a launch.
  std::string call;    // For a host task, and whatever else is neither a launch nor a copy.
  Dim3 grid, block, cluster;
  backend::HostStack issued;  // Where it was submitted, unless it is a launch.
  bool is_host_access = false;
  bool may_signal_host = false;  // It may exchange data with the host while it runs.
  // For an access by the host: the tasks of that kind that it had not waited for.
  std::vector<std::shared_ptr<const Task>> listeners;

  // The timeline's lock guards these.
  struct Progress {
    // A dependent launch starts with `early` and what its primary knew when it let it start.
    std::shared_ptr<const Task> primary;
    VectorClock early, at_trigger;
    bool has_triggered = false;
    bool has_met_host = false;              // It has polled or set a word that the host can reach.
    std::uint64_t started_in = UINT64_MAX;  // An epoch.
  };
  mutable Progress progress;
};

// What happens before a stream's next task.
struct StreamClock {
  std::uint64_t agent = 0, before_below = 0;
  VectorClock clock;
  std::shared_ptr<const Task> last_launch;  // Null if other work has followed it.
  VectorClock since_last_launch;
  bool allows_early_start = false;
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
  void allow_early_start(const Stream& stream);
  // `stream` is one of the parent's own. It is null for a tail launch, which takes its parent's place.
  std::shared_ptr<const Task> add_child(Task task, std::shared_ptr<const Task> parent, StreamClock* stream);
  std::shared_ptr<const Task> add_host_access(backend::HostStack stack);

  VectorClock record(const Stream& stream);
  void wait(const Stream& stream, const VectorClock& event);
  void host_waits(const VectorClock& clock);
  void host_waits(const Stream& stream);
  void host_waits(const DeviceClocks& device);
  void host_waits(const Task& task);
  bool has_host_waited_for(const Task& task);

  void note_meeting_with_host(const Task& task);
  // Whether the task, or one before it, may have synchronised with the host's access through memory.
  bool may_have_met(const Task& access, const Task& task);

  // A wait for a word in memory, or for another process, may have been for any task that has started.
  void begin_epoch() { ++epoch_; }
  bool is_from_earlier_epoch(const Task& task);

  Task::Start start(const Task& task);
  // A block has let the dependent launches start, or has waited for its own primary before it did so.
  void note_trigger(const Task& task);
  void note_wait_before_trigger(const Task& task);

  std::uint64_t blocks_so_far();
  // Whether any task has started that was submitted since `blocks_so_far` gave this.
  bool has_started_from(std::uint64_t block);
  // Returns null for a task that no running one can be concurrent with.
  std::shared_ptr<const Task> task_of(std::uint64_t block);

 private:
  // The place of a task in the order. Far behind the newest, only that is kept of a task that has ended.
  struct Slot {
    std::uint64_t first_block, settled_below, stream, sequence;
    std::shared_ptr<const Task> task;
  };

  std::uint64_t new_agent();
  VectorClock implied_for(const Stream& stream) const;
  std::uint64_t first_unsettled() const;
  std::uint64_t dead_below() const;
  std::shared_ptr<const Task> append(Task task);
  void join_into_host(const VectorClock& clock);

  std::mutex mutex_;
  VectorClock host_;
  std::deque<Slot> slots_;
  std::vector<std::shared_ptr<const Task>> listeners_;
  std::size_t known_to_host_ = 0;  // The number of leading slots that the host has waited for.
  std::size_t shortened_ = 0;      // The number of leading slots that have no task.
  std::uint64_t next_block_ = 1, agents_ = 1, latest_started_ = 0;
  std::uint64_t ordered_below_ = 1;  // The blocks below this form one chain, up to the latest task.
  std::atomic<std::uint64_t> epoch_ = 0;
};

}  // namespace twinwarp::sim::check
