#include "backend_sim/queue/fifo_order.h"

#include <algorithm>
#include <utility>

namespace twinwarp::sim::queue {
namespace {

constexpr std::chrono::microseconds kReadinessPollingPeriod(50);

// Back-pressure, as in a GPU's driver: a host that finds the queue full waits until a batch has finished. The work may
// be waiting for that host, so if nothing finishes within the timeout, the host may submit another batch.
constexpr std::size_t kMaxTasks = 2048, kBatchTasks = 1024;
constexpr std::chrono::milliseconds kStallTimeoutIfHostIsNeeded(100), kStallTimeout(2000);

class FifoOrder final : public OrderPolicy {
 public:
  explicit FifoOrder(QueueState& state) : state_(state) {}

  void before_submit(Lock& lock) override {
    const std::size_t& unfinished = state_.unfinished_tasks;
    task_limit_ = std::max(kMaxTasks, std::min(task_limit_, unfinished + kBatchTasks));
    if (unfinished < task_limit_) return;
    for (std::chrono::milliseconds stalled(0); !state_.fault && unfinished + kBatchTasks > task_limit_;) {
      if (stalled >= (may_need_host() ? kStallTimeoutIfHostIsNeeded : kStallTimeout)) {
        task_limit_ = unfinished + kBatchTasks;
        return;
      }
      const std::size_t before = unfinished;
      has_space_.wait_for(lock, kHostPollingPeriod);
      stalled = unfinished < before ? std::chrono::milliseconds(0) : stalled + kHostPollingPeriod;
      if (!state_.poll) continue;
      lock.unlock();
      state_.poll();
      lock.lock();
    }
  }

  // Workers that are still spinning see the counter, and need no waking.
  void on_job_ready(std::uint64_t parallelism) override {
    ++posted_jobs_;
    if (parallelism >= state_.idle_workers) return state_.has_work.notify_all();
    for (std::uint64_t awake = spinning_workers_ - std::min<std::size_t>(spinning_workers_, state_.jobs.size() - 1);
         awake < parallelism; ++awake) {
      state_.has_work.notify_one();
    }
  }

  void on_progress() override {
    if (state_.fault || state_.unfinished_tasks + kBatchTasks <= task_limit_) has_space_.notify_all();
  }

  Job* take(Lock& lock, Role role, bool can_sleep) override {
    std::list<Job>& jobs = state_.jobs;
    Job* job = nullptr;
    const bool may_idle = role == Role::kWorker && can_sleep;
    state_.idle_workers += may_idle;
    const auto is_polled = [](const Job& other) { return other.call && other.call->is_ready; };
    bool may_spin = may_idle;
    while (!(job = state_.find_job(role, std::this_thread::get_id())) && !state_.is_stopping && can_sleep) {
      if (std::exchange(may_spin, false)) {
        ++spinning_workers_;
        spin_until_changed(posted_jobs_, lock);
        --spinning_workers_;
      } else if (role == Role::kCallbackThread && std::ranges::any_of(jobs, is_polled)) {
        state_.has_calls.wait_for(lock, kReadinessPollingPeriod);
      } else {
        (role == Role::kWorker ? state_.has_work : state_.has_calls).wait(lock);
      }
    }
    state_.idle_workers -= may_idle;
    if (!job) return nullptr;
    state_.end_epoch();
    ++job->holders;
    job->worker = std::this_thread::get_id();
    // The job goes to the back, so that a grid whose blocks wait for another grid does not keep that from starting.
    jobs.splice(jobs.end(), jobs, std::ranges::find_if(jobs, [&](const Job& other) { return &other == job; }));
    return job;
  }

 private:
  bool may_need_host() const {
    return state_.jobs.empty() || std::ranges::any_of(state_.jobs, [](const Job& job) {
             return job.waiting_blocks != 0 || (job.call != nullptr && job.call->may_block);
           });
  }

  QueueState& state_;
  std::condition_variable has_space_;
  std::size_t task_limit_ = 0;
  std::atomic<std::uint64_t> posted_jobs_ = 0;  // Changed under the lock, and watched without it.
  unsigned spinning_workers_ = 0;
};

}  // namespace

std::unique_ptr<OrderPolicy> make_fifo_order(QueueState& state) { return std::make_unique<FifoOrder>(state); }

}  // namespace twinwarp::sim::queue
