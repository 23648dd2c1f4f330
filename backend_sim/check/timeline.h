// Which launches and copies are ordered before which, by what the program has asked for and never by timing. All of the
// host's threads count as one.
#pragma once

#include <deque>
#include <mutex>

#include "backend_sim/check/clock.h"
#include "core/backend_api/checks.h"

namespace twinwarp::sim::check {

// A launch, a copy or a fill. Its blocks have numbers that no other's have, and a copy has one.
struct Task {
  bool has(std::uint64_t block) const { return block - first_block < blocks; }

  std::uint64_t first_block = 0, blocks = 1;
  std::uint64_t settled_below = 0;  // Blocks with lower numbers are ordered before it.
  std::uint64_t stream = 0;         // As an agent of clocks.
  std::uint64_t turn = 0;           // Its time there.
  Clock after;
  mutable std::uint64_t started_in = UINT64_MAX;  // An era.

  std::string kernel;  // Empty for a copy.
  Dim3 grid, block, cluster;
  backend::HostStack issued;  // Of a copy.
};

// What comes before a stream's next task.
struct StreamClock {
  std::uint64_t agent = 0;
  Clock clock;
};

// What has gone into a device's streams.
struct DeviceClocks {
  Clock all, blocking, legacy;
};

class Timeline {
 public:
  enum class Rule { kLegacy, kBlocking, kNonBlocking };
  struct Stream {
    StreamClock& own;
    DeviceClocks& device;
    Rule rule;
  };

  std::shared_ptr<const Task> add(Task task, const Stream& stream);
  // A nested launch stands in its parent's place.
  std::shared_ptr<const Task> add_child(Task task, const Task& parent);

  Clock record(const Stream& stream);
  void wait(const Stream& stream, const Clock& event);
  void host_waits(const Clock& clock);
  void host_waits(const Stream& stream);
  void host_waits(const DeviceClocks& device);
  void host_waits(const Task& task);

  // A wait for a word in memory, or for another process, may have been for any task that has started.
  void end_era();
  void start(const Task& task);

  std::uint64_t blocks_so_far();
  // Null if it is long settled.
  std::shared_ptr<const Task> task_of(std::uint64_t block);
  bool is_of_earlier_era(const Task& task);

 private:
  Clock next_after(const Stream& stream) const;
  std::shared_ptr<const Task> append(Task task);
  void host_learns(const Clock& clock);

  std::mutex mutex_;
  Clock host_;
  std::deque<std::shared_ptr<const Task>> tasks_;
  std::size_t known_to_host_ = 0;  // So many of the first tasks.
  std::uint64_t next_block_ = 1, streams_ = 0, era_ = 0;
};

backend::HostStack host_stack();

}  // namespace twinwarp::sim::check
