#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <list>
#include <memory>
#include <mutex>

#include "backend_sim/queue/tasks.h"

namespace twinwarp::sim::queue {

using Lock = std::unique_lock<std::mutex>;

enum class Role { kWorker, kCallbackThread };

// What a queue shares with its policy. `mutex` guards all of it.
struct QueueState {
  bool can_take(const Job& job, Role role) const;
  // With no `taker`, one that some thread of the role can take.
  Job* find_job(Role role, std::optional<std::thread::id> taker = {});
  // An epoch ends whenever anything happens that could unblock a stuck block.
  void end_epoch() {
    ++epoch;
    stuck_workers = 0;
  }

  std::mutex mutex;
  std::condition_variable has_work, has_calls;
  std::function<void()> poll;  // What a waiting host thread calls periodically, without the lock. May be null.
  std::list<Job> jobs;
  std::size_t unfinished_tasks = 0;
  std::uint64_t epoch = 0;
  unsigned stuck_workers = 0, idle_workers = 0, waiting_hosts = 0;
  std::exception_ptr fault;
  bool is_stopping = false;
};

// Decides which ready job runs next, and when.
class OrderPolicy {
 public:
  virtual ~OrderPolicy() = default;

  // The queue's lock is held for these.
  virtual void before_submit(Lock& lock) = 0;  // May make the host wait.
  // `parallelism` is the number of workers that the job can use.
  virtual void on_job_ready(std::uint64_t /*parallelism*/) {}
  virtual void on_progress() {}  // A job has finished, or the device has failed.
  virtual void on_host_wait() {}
  virtual void on_stop() {}
  virtual Job* take(Lock& lock, Role role, bool can_sleep) = 0;  // As Queue::take.

  // The lock is not held for these, so that a policy that ignores them costs no locking.
  virtual void on_host_query() {}  // The host asks whether some work is done.
  // While the result lives, the host is busy inside the simulator, for instance compiling.
  virtual std::shared_ptr<void> on_host_busy() { return nullptr; }
  virtual void before_resuming_block() {}
};

using MakeOrderPolicy = std::function<std::unique_ptr<OrderPolicy>(QueueState&)>;

constexpr std::chrono::milliseconds kHostPollingPeriod(50);

// Drops the lock and spins briefly until the counter changes, since sleeping and waking cost more than a small kernel.
void spin_until_changed(const std::atomic<std::uint64_t>& counter, Lock& lock);

}  // namespace twinwarp::sim::queue
