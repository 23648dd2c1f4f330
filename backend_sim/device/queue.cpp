#include "device/queue.h"

#include <algorithm>
#include <filesystem>

namespace twinwarp::sim {
namespace {

std::size_t threads_in_process() {
  std::error_code error;
  const std::filesystem::directory_iterator tasks("/proc/self/task", error);
  return error ? SIZE_MAX : std::distance(begin(tasks), end(tasks));
}

}  // namespace

void Queue::submit(const std::shared_ptr<Line>& line, Task task) {
  const std::lock_guard lock(mutex_);
  if (fault_) throw Error(*fault_);
  line->tasks.push_back(std::move(task));
  ++unfinished_tasks_;
  end_epoch();
  if (line->tasks.size() == 1) advance(line);
}

// Starts the task at the front of a line, and of each line that this sets free.
void Queue::advance(std::shared_ptr<Line> line) {
  std::vector<std::shared_ptr<Line>> freed;
  for (;;) {
    Task* task = line->tasks.empty() ? nullptr : &line->tasks.front();
    const Await* await = std::get_if<Await>(task);
    if (const Signal* signal = std::get_if<Signal>(task)) {
      signal->marker->reached = std::chrono::steady_clock::now();
      freed.insert(freed.end(), signal->marker->waiting.begin(), signal->marker->waiting.end());
      signal->marker->waiting.clear();
    } else if (task && !fault_ && !await) {
      const auto* grid = std::get_if<std::shared_ptr<Grid>>(task);
      const Job& job = jobs_.emplace_back(Job{line, grid ? grid->get() : nullptr, std::get_if<Call>(task)});
      std::condition_variable& takers = job.call && job.call->may_block ? has_calls_ : has_work_;
      job.grid&& job.grid->blocks > 1 ? takers.notify_all() : takers.notify_one();
      task = nullptr;
    } else if (await && !await->marker->reached) {
      await->marker->waiting.push_back(line);
      task = nullptr;
    }

    if (task) {
      line->tasks.pop_front();
      --unfinished_tasks_;
    } else if (freed.empty()) {
      break;
    } else {
      line = std::move(freed.back());
      freed.pop_back();
    }
  }
}

// A thread counts as waiting from when it finds its work undone until it is next woken.
template <class Predicate>
void Queue::wait_as_host(std::unique_lock<std::mutex>& lock, const Predicate& is_done) {
  while (!is_done()) {
    ++waiting_hosts_;
    end_epoch();  // It may have written to memory just before.
    has_progress_.wait(lock, [this, before = wakings_] { return wakings_ != before; });
  }
}

template <class Predicate>
void Queue::wait_until(const Predicate& is_done) {
  std::unique_lock lock(mutex_);
  wait_as_host(lock, [&] { return fault_ || is_done(); });
  if (fault_) throw Error(*fault_);
}

void Queue::check() {
  if (has_failed()) wait_until([] { return true; });
}

bool Queue::is_idle(const Line& line) {
  bool is_empty = false;
  wait_until([&] { return is_empty = line.tasks.empty(), true; });
  return is_empty;
}

std::optional<std::chrono::steady_clock::time_point> Queue::time_of(const Marker& marker) {
  std::optional<std::chrono::steady_clock::time_point> time;
  wait_until([&] { return time = marker.reached, true; });
  return time;
}

void Queue::wait_for(const Line& line) {
  wait_until([&] { return line.tasks.empty(); });
}

void Queue::wait_for(const Marker& marker) {
  wait_until([&] { return marker.reached.has_value(); });
}

void Queue::wait_for_all() {
  wait_until([&] { return unfinished_tasks_ == 0; });
}

void Queue::drain() noexcept {
  std::unique_lock lock(mutex_);
  wait_as_host(lock, [&] { return unfinished_tasks_ == 0; });
}

Queue::Job* Queue::find_job(Role role) {
  for (Job& job : jobs_) {
    if (job.call) {
      if (job.holders == 0 && job.call->may_block == (role == Role::kCaller)) return &job;
    } else if (role == Role::kWorker && job.grid->next_block < job.grid->blocks &&
               job.waiting_blocks < job.grid->most_resident) {
      return &job;
    }
  }
  return nullptr;
}

Queue::Job* Queue::take(Role role, bool can_sleep) {
  std::unique_lock lock(mutex_);
  Job* job = nullptr;
  const bool may_idle = role == Role::kWorker && can_sleep;
  idle_workers_ += may_idle;
  (role == Role::kWorker ? has_work_ : has_calls_).wait(lock, [&] {
    return (job = find_job(role)) || is_stopping_ || !can_sleep;
  });
  idle_workers_ -= may_idle;
  if (!job) return nullptr;
  end_epoch();
  ++job->holders;
  // Behind the others, so that a grid whose blocks wait for another's work does not keep it from starting.
  jobs_.splice(jobs_.end(), jobs_, std::find_if(jobs_.begin(), jobs_.end(), [&](const Job& j) { return &j == job; }));
  return job;
}

void Queue::leave(Job& job) {
  const std::lock_guard lock(mutex_);
  leave_locked(job);
}

void Queue::leave_locked(Job& job) {
  end_epoch();
  if (--job.holders > 0 || (job.grid && job.grid->next_block < job.grid->blocks)) return;
  std::shared_ptr<Line> line = std::move(job.line);
  jobs_.remove_if([&](const Job& other) { return &other == &job; });
  line->tasks.pop_front();
  --unfinished_tasks_;
  advance(std::move(line));
  wake_hosts();
}

void Queue::add_waiting_block(Job& job) {
  const std::lock_guard lock(mutex_);
  ++job.holders;
  ++job.waiting_blocks;
}

void Queue::remove_waiting_block(Job& job) {
  const std::lock_guard lock(mutex_);
  if (job.waiting_blocks-- >= job.grid->most_resident) has_work_.notify_all();
  leave_locked(job);
}

void Queue::wake_hosts() {
  waiting_hosts_ = 0;
  ++wakings_;
  has_progress_.notify_all();
}

void Queue::end_epoch() {
  ++epoch_;
  stuck_workers_ = 0;
}

std::uint64_t Queue::epoch() {
  const std::lock_guard lock(mutex_);
  return epoch_;
}

void Queue::note_progress() {
  const std::lock_guard lock(mutex_);
  end_epoch();
}

bool Queue::is_at_standstill(std::uint64_t epoch, bool is_news, unsigned workers) {
  const std::lock_guard lock(mutex_);
  if (epoch != epoch_) return false;
  stuck_workers_ += is_news;
  const bool has_call = std::ranges::any_of(jobs_, [](const Job& job) { return job.call != nullptr; });
  if (stuck_workers_ + idle_workers_ < workers || waiting_hosts_ == 0 || has_call || find_job(Role::kWorker))
    return false;
  if (threads_in_process() > workers + 1 + waiting_hosts_) return false;  // One more runs the program's callbacks.
  if (epoch_ == confirming_epoch_) return true;
  // A thread may have written and then ended since the blocks last looked, so they all look once more.
  end_epoch();
  confirming_epoch_ = epoch_;
  return false;
}

void Queue::fail(const Error& error) {
  const std::lock_guard lock(mutex_);
  if (!fault_) fault_ = error;
  has_failed_ = true;
  wake_hosts();
}

void Queue::stop() {
  const std::lock_guard lock(mutex_);
  is_stopping_ = true;
  has_work_.notify_all();
  has_calls_.notify_all();
}

}  // namespace twinwarp::sim
