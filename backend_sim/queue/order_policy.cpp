#include "backend_sim/queue/order_policy.h"

#include <algorithm>
#include <thread>

namespace twinwarp::sim::queue {

bool QueueState::can_take(const Job& job, Role role) const {
  if (job.grid) {
    return role == Role::kWorker && job.grid->next_block < job.grid->blocks &&
           job.waiting_blocks < job.grid->max_resident;
  }
  if (job.holders != 0 || job.call->may_block != (role == Role::kCallbackThread)) return false;
  return !job.call->is_ready || fault || job.call->is_ready();
}

Job* QueueState::find_job(Role role, std::optional<std::thread::id> taker) {
  const auto found = std::ranges::find_if(jobs, [&](const Job& job) {
    const bool is_anothers = job.grid && job.grid->has_one_worker && job.holders != 0 && taker && taker != job.worker;
    return !is_anothers && can_take(job, role);
  });
  return found == jobs.end() ? nullptr : &*found;
}

// The spin yields, since the thread that makes the change may need this core.
void spin_until_changed(const std::atomic<std::uint64_t>& counter, Lock& lock) {
  constexpr std::chrono::microseconds kSpinPeriod(40);
  const std::uint64_t before = counter;
  lock.unlock();
  const auto end = std::chrono::steady_clock::now() + kSpinPeriod;
  do {
    if (counter.load(std::memory_order_relaxed) != before && lock.try_lock()) return;
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < end);
  lock.lock();
}

}  // namespace twinwarp::sim::queue
