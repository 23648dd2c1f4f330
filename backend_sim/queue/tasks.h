// The work that streams hold.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <variant>
#include <vector>

#include "backend_sim/exec/grid.h"
#include "backend_sim/observe/subjects.h"

namespace twinwarp::sim::queue {

struct ChildTasks;
struct StreamTasks;

struct Launch : exec::Grid {
  // Created at the kernel's first call of the device runtime.
  mutable std::once_flag has_children;
  mutable std::shared_ptr<ChildTasks> children;
  std::shared_ptr<void> pending_token;  // Counts a nested launch against cudaLimitDevRuntimePendingLaunchCount.
};

// A point in a stream, such as an event's record.
struct Marker {
  std::optional<std::chrono::steady_clock::time_point> reached;
  std::vector<std::shared_ptr<StreamTasks>> waiting;
  std::atomic<bool> is_reached = false;  // For other devices, which do not take this queue's lock.
  observe::EventInfo info;
};

struct Signal {
  std::shared_ptr<Marker> marker;
};

struct Await {
  std::shared_ptr<Marker> marker;
};

struct Call {
  std::function<void()> function;
  bool may_block = false;  // The program's own code, which must not hold up a worker.
  // A call that may block does not start until this returns true. It is polled under the queue's lock.
  std::function<bool()> is_ready;
  // For a step of a host task, which counts against the timeout as a kernel does. It cannot be stopped, so this only
  // fails the device.
  std::function<void(double seconds)> on_timeout{};
  mutable std::optional<std::chrono::steady_clock::time_point> first_seen{};
};

using Task = std::variant<std::shared_ptr<Launch>, Call, Signal, Await>;

// One stream's unfinished tasks, in order.
struct StreamTasks {
  std::deque<Task> tasks;
};

// What a kernel has submitted. The tasks take its place in the stream when it ends, with the tail launches last.
struct ChildTasks {
  std::vector<Task> work, tail;
};

// A task that has reached the front of its stream.
struct Job {
  std::shared_ptr<StreamTasks> stream;
  Launch* grid = nullptr;
  const Call* call = nullptr;
  unsigned holders = 0;  // Its running workers, plus its waiting blocks.
  unsigned waiting_blocks = 0;
  std::thread::id worker{};               // The latest to have taken it.
  std::optional<std::uint64_t> priority;  // For an OrderPolicy's own use.
};

}  // namespace twinwarp::sim::queue
