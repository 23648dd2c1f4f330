// Orders all work on a device: its streams, its events, and the jobs that are ready for a worker.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "backend_sim/memory/machine.h"
#include "backend_sim/queue/order_policy.h"

namespace twinwarp::sim::queue {

class Queue final : public memory::Machine::Drainable {
 public:
  explicit Queue(const MakeOrderPolicy& make_policy);

  // For the host. After a fault, each of these throws it.
  void submit(const std::shared_ptr<StreamTasks>& stream, Task task);
  bool is_idle(const StreamTasks& stream);
  void wait_for(const StreamTasks& stream);
  std::optional<std::chrono::steady_clock::time_point> time_of(const Marker& marker);
  void wait_for(const Marker& marker);
  void wait_for_all();
  void check();

  // These tell the policy what the host is doing.
  void note_poll();
  std::shared_ptr<void> note_busy_host() { return policy_->on_host_busy(); }

  // Waits for all work, even after a fault.
  void drain() noexcept override;
  // As backend::Interruptible::while_waiting.
  void while_waiting(std::function<void()> poll) { state_.poll = std::move(poll); }
  bool is_running_kernels();
  // Calls `visit`, under the queue's lock, for each kernel that has begun and not ended.
  void for_each_running(const std::function<void(Launch&)>& visit);
  // The same for each call that runs, or waits until it is ready, unless the device has failed.
  void for_each_current_call(const std::function<void(const Call&)>& visit);
  // As backend::Backend::find_stalled_kernel.
  std::optional<std::string> find_stalled_kernel();
  // A forked child inherits the queue, but none of its workers.
  bool is_inherited() const;

  // For workers. A job stays until its last holder leaves it.
  // Returns null when the queue has stopped, or at once if no job is ready and `can_sleep` is false.
  Job* take(Role role, bool can_sleep);
  void leave(Job& job);
  void before_resuming_block() { policy_->before_resuming_block(); }
  void add_waiting_block(Job& job);
  void remove_waiting_block(Job& job);
  std::uint64_t epoch();
  void note_progress();
  // For a worker whose blocks were all stuck for a pass that began in `epoch`. Returns true if all other workers are
  // stuck or idle too, and every thread of the program waits for the device. The device's own threads are the workers
  // and the helpers.
  bool is_deadlocked(std::uint64_t epoch, bool is_newly_stuck, unsigned workers, unsigned helpers);
  // The first error is sticky, and no further work starts.
  template <std::derived_from<Error> Failure>
  void fail(const Failure& error) {
    const Lock lock(state_.mutex);
    fail_locked(std::make_exception_ptr(error));
  }
  bool has_failed() const { return has_failed_.load(std::memory_order_relaxed); }
  void stop();

 private:
  template <class Predicate>
  void wait_until(const Predicate& is_done);
  template <class Predicate>
  void wait_as_host(Lock& lock, const Predicate& is_done);
  void require_own_process() const;
  void wake_hosts();
  void advance(std::shared_ptr<StreamTasks> stream);
  void fail_locked(const std::exception_ptr& error);
  void leave_locked(Job& job);

  const unsigned forks_;  // The number of forks between the first process and the one that made the queue.
  QueueState state_;
  std::condition_variable has_progress_;
  std::uint64_t confirming_epoch_ = 0;
  std::optional<std::uint64_t> stalled_epoch_;  // The latest in which every worker was stuck or idle, with no job left.
  std::atomic<std::uint64_t> wakings_ = 0;      // Changed under the lock, and watched without it.
  std::atomic<bool> has_failed_ = false;
  std::unique_ptr<OrderPolicy> policy_;
};

}  // namespace twinwarp::sim::queue
