#include "backend_sim/shake/stream_shaker.h"

#include <algorithm>
#include <utility>

namespace twinwarp::sim::shake {
namespace {

// The polling period for changes that nobody signals: a fault, or a word in memory that a stream waits for.
constexpr std::chrono::milliseconds kMinTimeout(1);

// Beyond this backlog, each submission lets a job run. A host may submit until it sees a result in mapped memory.
constexpr std::size_t kMaxHeldTasks = 1024;

constexpr unsigned kMaxTurnsPerPoll = 64;

}  // namespace

void StreamShaker::note_host() {
  host_seen_ = Clock::now();
  is_host_away_ = false;
  has_changed_.notify_all();
}

void StreamShaker::before_submit(queue::Lock& lock) {
  polls_in_a_row_ = 0;
  note_host();
  if (queue_.unfinished_tasks > kMaxHeldTasks) grant_turns(lock, 1);
}

void StreamShaker::on_host_wait() {
  timeout_ = std::min(2 * timeout_, kMaxTimeout);
  note_host();
}

void StreamShaker::note_busy(bool is_busy) {
  const queue::Lock lock(queue_.mutex);
  busy_hosts_ += is_busy ? 1 : -1;
  note_host();
}

std::shared_ptr<void> StreamShaker::on_host_busy() {
  note_busy(true);
  return {nullptr, [this](void*) { note_busy(false); }};
}

void StreamShaker::before_resuming_block() {
  queue::Lock lock(queue_.mutex);
  wait_for_turn(lock);
}

// Repeated queries run more jobs each, so that a host that sleeps between them does not need one for each job.
void StreamShaker::on_host_query() {
  queue::Lock lock(queue_.mutex);
  polls_in_a_row_ = std::min(polls_in_a_row_ + 1, kMaxTurnsPerPoll);
  grant_turns(lock, polls_in_a_row_);
}

// A query must return, even if the job never does.
void StreamShaker::grant_turns(queue::Lock& lock, unsigned turns) {
  if (queue_.jobs.empty() || queue_.waiting_hosts > 0) return;
  turns_ = turns;
  note_host();
  has_changed_.wait_for(lock, kMaxTimeout, [&] { return turns_ == 0 && is_worker_held_; });
  turns_ = 0;
  note_host();
}

// A program that has made the worker time out is likely to do so again.
void StreamShaker::shorten_timeout() { timeout_ = std::max<Clock::duration>(timeout_ / 4, kMinTimeout); }

void StreamShaker::wait_for_turn(queue::Lock& lock) {
  std::optional<Clock::time_point> held_since;
  while (queue_.waiting_hosts == 0 && turns_ == 0 && !is_host_away_ && !queue_.fault && !queue_.is_stopping) {
    if (!held_since) held_since = Clock::now();
    if (!std::exchange(is_worker_held_, true)) has_changed_.notify_all();
    if (queue_.jobs.empty()) {
      has_changed_.wait(lock);
    } else if (busy_hosts_ > 0 || Clock::now() < std::max(*held_since, host_seen_) + timeout_) {
      has_changed_.wait_for(lock, kMinTimeout);
    } else {
      is_host_away_ = true;
      shorten_timeout();
    }
  }
  is_worker_held_ = false;
  turns_ -= turns_ > 0;
}

// A job keeps its random priority until it is chosen, so some wait while another stream gets far ahead.
queue::Job* StreamShaker::choose() {
  queue::Job* chosen = nullptr;
  for (queue::Job& job : queue_.jobs) {
    if (!job.priority) job.priority = random_.next();
    const bool can_start = queue_.can_take(job, queue::Role::kWorker) ||
                           (callback_ == nullptr && queue_.can_take(job, queue::Role::kCallbackThread));
    if (can_start && (chosen == nullptr || *job.priority < *chosen->priority)) chosen = &job;
  }
  if (chosen == nullptr) return nullptr;
  chosen->priority.reset();
  ++chosen->holders;
  queue_.end_epoch();
  return chosen;
}

queue::Job* StreamShaker::take(queue::Lock& lock, queue::Role role, bool can_sleep) {
  if (role == queue::Role::kCallbackThread) return take_callback(lock);
  for (;;) {
    wait_for_turn(lock);
    queue::Job* job = choose();
    if (job != nullptr && job->call != nullptr && job->call->may_block) {
      hand_over_callback(lock, *job);
    } else if (job != nullptr || !can_sleep || queue_.is_stopping) {
      return job;
    } else if (queue_.jobs.empty()) {
      turns_ = 0;
      is_host_away_ = false;
      if (queue_.fault || queue_.waiting_hosts > 0) has_changed_.wait(lock);  // Or the worker would spin.
    } else if (turns_ == 0) {
      has_changed_.wait_for(lock, kMinTimeout);
    }
  }
}

// The callback may be waiting for other work, which must then run concurrently.
void StreamShaker::hand_over_callback(queue::Lock& lock, queue::Job& job) {
  callback_ = &job;
  queue_.has_calls.notify_all();
  if (!has_changed_.wait_for(lock, timeout_, [&] { return callback_ == nullptr; })) shorten_timeout();
}

// The callback thread returns here after each callback.
queue::Job* StreamShaker::take_callback(queue::Lock& lock) {
  if (std::exchange(is_calling_, false)) callback_ = nullptr;
  has_changed_.notify_all();
  queue_.has_calls.wait(lock, [&] { return callback_ != nullptr || queue_.is_stopping; });
  is_calling_ = callback_ != nullptr;
  return callback_;
}

}  // namespace twinwarp::sim::shake
