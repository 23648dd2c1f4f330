#include "backend_sim/device/stream_shaker.h"

#include <algorithm>

namespace twinwarp::sim {
namespace {

// How soon the worker sees what nobody tells it: a fault, or a word in memory that a stream waits for.
constexpr std::chrono::milliseconds kShortestPatience(1);

// Beyond this backlog, each submission lets a job run. A host may submit until it sees a result in mapped memory.
constexpr std::size_t kMaxHeldTasks = 1024;

constexpr unsigned kMaxTurnsPerPoll = 64;

}  // namespace

void StreamShaker::note_host() {
  host_seen_ = Clock::now();
  is_host_away_ = false;
  has_changed_.notify_all();
}

void StreamShaker::note_submission(Lock& lock) {
  polls_in_a_row_ = 0;
  note_host();
  if (queue_.unfinished_tasks_ > kMaxHeldTasks) grant_turns(lock, 1);
}

void StreamShaker::note_wait() {
  patience_ = std::min(2 * patience_, kLongestPatience);
  note_host();
}

void StreamShaker::note_busy(bool is_busy) {
  busy_hosts_ += is_busy ? 1 : -1;
  note_host();
}

// A host that sleeps between polls should not need one for each job.
void StreamShaker::poll(Lock& lock) {
  polls_in_a_row_ = std::min(polls_in_a_row_ + 1, kMaxTurnsPerPoll);
  grant_turns(lock, polls_in_a_row_);
}

// A poll must return, even if the job never does.
void StreamShaker::grant_turns(Lock& lock, unsigned turns) {
  if (queue_.jobs_.empty() || queue_.waiting_hosts_ > 0) return;
  turns_ = turns;
  note_host();
  has_changed_.wait_for(lock, kLongestPatience, [&] { return turns_ == 0 && is_worker_held_; });
  turns_ = 0;
  note_host();
}

// A program that has made the worker wait in vain is likely to do so again.
void StreamShaker::lose_patience() { patience_ = std::max<Clock::duration>(patience_ / 4, kShortestPatience); }

void StreamShaker::wait_for_turn(Lock& lock) {
  std::optional<Clock::time_point> held_since;
  while (queue_.waiting_hosts_ == 0 && turns_ == 0 && !is_host_away_ && !queue_.fault_ && !queue_.is_stopping_) {
    if (!held_since) held_since = Clock::now();
    if (!std::exchange(is_worker_held_, true)) has_changed_.notify_all();
    if (queue_.jobs_.empty()) {
      has_changed_.wait(lock);
    } else if (busy_hosts_ > 0 || Clock::now() < std::max(*held_since, host_seen_) + patience_) {
      has_changed_.wait_for(lock, kShortestPatience);
    } else {
      is_host_away_ = true;
      lose_patience();
    }
  }
  is_worker_held_ = false;
  turns_ -= turns_ > 0;
}

// A job keeps its lot until it is chosen, so some wait while another stream gets far ahead.
Queue::Job* StreamShaker::choose() {
  Queue::Job* chosen = nullptr;
  for (Queue::Job& job : queue_.jobs_) {
    if (!job.lot) job.lot = dice_.roll();
    const bool can_start = queue_.can_take(job, Queue::Role::kWorker) ||
                           (callback_ == nullptr && queue_.can_take(job, Queue::Role::kCaller));
    if (can_start && (chosen == nullptr || *job.lot < *chosen->lot)) chosen = &job;
  }
  if (chosen == nullptr) return nullptr;
  chosen->lot.reset();
  ++chosen->holders;
  queue_.end_epoch();
  return chosen;
}

Queue::Job* StreamShaker::take(Lock& lock, Queue::Role role, bool can_sleep) {
  if (role == Queue::Role::kCaller) return take_callback(lock);
  for (;;) {
    wait_for_turn(lock);
    Queue::Job* job = choose();
    if (job != nullptr && job->call != nullptr && job->call->may_block) {
      hand_over_callback(lock, *job);
    } else if (job != nullptr || !can_sleep || queue_.is_stopping_) {
      return job;
    } else if (queue_.jobs_.empty()) {
      turns_ = 0;
      is_host_away_ = false;
      if (queue_.fault_ || queue_.waiting_hosts_ > 0) has_changed_.wait(lock);  // It would not be held.
    } else if (turns_ == 0) {
      has_changed_.wait_for(lock, kShortestPatience);
    }
  }
}

// The callback may be waiting for other work, which then has to go on beside it.
void StreamShaker::hand_over_callback(Lock& lock, Queue::Job& job) {
  callback_ = &job;
  queue_.has_calls_.notify_all();
  if (!has_changed_.wait_for(lock, patience_, [&] { return callback_ == nullptr; })) lose_patience();
}

// Its thread comes back here when a callback has returned.
Queue::Job* StreamShaker::take_callback(Lock& lock) {
  if (std::exchange(is_calling_, false)) callback_ = nullptr;
  has_changed_.notify_all();
  queue_.has_calls_.wait(lock, [&] { return callback_ != nullptr || queue_.is_stopping_; });
  is_calling_ = callback_ != nullptr;
  return callback_;
}

}  // namespace twinwarp::sim
