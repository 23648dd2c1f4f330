#include "backend_sim/device/queue.h"

#include <pthread.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "backend_sim/device/nested.h"
#include "backend_sim/device/stream_shaker.h"

namespace twinwarp::sim {
namespace {

constexpr std::chrono::microseconds kPollingPeriod(50);
constexpr std::chrono::milliseconds kHostPollingPeriod(50);

// Sleeping and waking cost more than a small kernel, so a thread first looks for a change for this long. It yields
// meanwhile, since whoever makes the change may need its core.
constexpr std::chrono::microseconds kSpinPeriod(40);

// A host that finds the queue full waits until a batch has finished. The work may be waiting for that host, so if
// nothing finishes for a while, it may submit another batch.
constexpr std::size_t kMaxTasks = 2048, kBatchTasks = 1024;
constexpr std::chrono::milliseconds kPatienceIfHostIsNeeded(100), kPatienceOtherwise(2000);

void spin_until_changed(const std::atomic<std::uint64_t>& counter, std::unique_lock<std::mutex>& lock) {
  const std::uint64_t before = counter;
  lock.unlock();
  const auto end = std::chrono::steady_clock::now() + kSpinPeriod;
  do {
    if (counter.load(std::memory_order_relaxed) != before && lock.try_lock()) return;
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < end);
  lock.lock();
}

std::size_t threads_in_process() {
  std::error_code error;
  const std::filesystem::directory_iterator tasks("/proc/self/task", error);
  return error ? SIZE_MAX : std::distance(begin(tasks), end(tasks));
}

// Asking for the process's id would cost each launch a system call.
unsigned forks_so_far() {
  static std::atomic<unsigned> forks = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks.load(std::memory_order_relaxed);
}

}  // namespace

Queue::Queue(std::optional<std::uint64_t> shake_seed)
    : forks_(forks_so_far()), shaker_(shake_seed ? std::make_unique<StreamShaker>(*this, *shake_seed) : nullptr) {}

Queue::~Queue() = default;

bool Queue::is_inherited() const { return forks_ != forks_so_far(); }

void Queue::require_own_process() const {
  if (!is_inherited()) return;
  throw Error({.code = Code::kNotInitialized,
               .cause = "a forked process cannot use its parent's device",
               .remedy = "Open a device in the child, or fork before the first is opened."});
}

void Queue::note_poll() {
  if (!shaker_ || is_inherited()) return;
  std::unique_lock lock(mutex_);
  shaker_->poll(lock);
}

std::shared_ptr<void> Queue::note_busy_host() {
  if (!shaker_) return nullptr;
  const auto note = [this](bool is_busy) {
    const std::lock_guard lock(mutex_);
    shaker_->note_busy(is_busy);
  };
  note(true);
  return {nullptr, [note](void*) { note(false); }};
}

void Queue::wait_for_turn() {
  if (!shaker_) return;
  std::unique_lock lock(mutex_);
  shaker_->wait_for_turn(lock);
}

bool Queue::may_need_host() const {
  return jobs_.empty() || std::ranges::any_of(jobs_, [](const Job& job) {
           return job.waiting_blocks != 0 || (job.call != nullptr && job.call->may_block);
         });
}

void Queue::wait_for_room(std::unique_lock<std::mutex>& lock) {
  task_limit_ = std::max(kMaxTasks, std::min(task_limit_, unfinished_tasks_ + kBatchTasks));
  if (unfinished_tasks_ < task_limit_) return;
  for (std::chrono::milliseconds stalled(0); !fault_ && unfinished_tasks_ + kBatchTasks > task_limit_;) {
    if (stalled >= (may_need_host() ? kPatienceIfHostIsNeeded : kPatienceOtherwise)) {
      task_limit_ = unfinished_tasks_ + kBatchTasks;
      return;
    }
    const std::size_t before = unfinished_tasks_;
    has_room_.wait_for(lock, kHostPollingPeriod);
    stalled = unfinished_tasks_ < before ? std::chrono::milliseconds(0) : stalled + kHostPollingPeriod;
    if (!poll_) continue;
    lock.unlock();
    poll_();
    lock.lock();
  }
}

void Queue::submit(const std::shared_ptr<Line>& line, Task task) {
  require_own_process();
  std::unique_lock lock(mutex_);
  shaker_ ? shaker_->note_submission(lock) : wait_for_room(lock);
  if (fault_) std::rethrow_exception(fault_);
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
      signal->marker->is_reached = true;
      freed.insert(freed.end(), signal->marker->waiting.begin(), signal->marker->waiting.end());
      signal->marker->waiting.clear();
    } else if (task && !fault_ && !await) {
      const auto* grid = std::get_if<std::shared_ptr<Grid>>(task);
      const Job& job = jobs_.emplace_back(Job{line, grid ? grid->get() : nullptr, std::get_if<Call>(task)});
      job.call&& job.call->may_block ? has_calls_.notify_one() : wake_workers(job.grid ? job.grid->blocks : 1);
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

// Those that still spin see the counter, and need no waking.
void Queue::wake_workers(std::uint64_t wanted) {
  ++postings_;
  if (wanted >= idle_workers_) return has_work_.notify_all();
  for (std::uint64_t awake = spinning_workers_ - std::min<std::size_t>(spinning_workers_, jobs_.size() - 1);
       awake < wanted; ++awake) {
    has_work_.notify_one();
  }
}

// A thread counts as waiting from when it finds its work undone until it is next woken.
template <class Predicate>
void Queue::wait_as_host(std::unique_lock<std::mutex>& lock, const Predicate& is_done) {
  auto next_poll = std::chrono::steady_clock::time_point::max();
  while (!is_done()) {
    ++waiting_hosts_;
    if (shaker_) shaker_->note_wait();
    end_epoch();  // It may have written to memory just before.
    const std::uint64_t before = wakings_;
    spin_until_changed(wakings_, lock);
    while (wakings_ == before) {
      if (!poll_) {
        has_progress_.wait(lock);
        continue;
      }
      next_poll = std::min(next_poll, std::chrono::steady_clock::now() + kHostPollingPeriod);
      if (has_progress_.wait_until(lock, next_poll) != std::cv_status::timeout) continue;
      lock.unlock();
      poll_();
      lock.lock();
      next_poll = std::chrono::steady_clock::time_point::max();
    }
  }
}

template <class Predicate>
void Queue::wait_until(const Predicate& is_done) {
  require_own_process();
  std::unique_lock lock(mutex_);
  wait_as_host(lock, [&] { return fault_ || is_done(); });
  if (fault_) std::rethrow_exception(fault_);
}

void Queue::check() {
  if (has_failed() || is_inherited()) wait_until([] { return true; });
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
  if (is_inherited()) return;
  std::unique_lock lock(mutex_);
  wait_as_host(lock, [&] { return unfinished_tasks_ == 0; });
}

bool Queue::is_running_kernels() {
  bool is_running = false;
  for_each_running([&](const Grid&) { is_running = true; });
  return is_running;
}

void Queue::for_each_running(const std::function<void(Grid&)>& visit) {
  const std::lock_guard lock(mutex_);
  for (const Job& job : jobs_) {
    if (job.grid != nullptr && job.holders != 0) visit(*job.grid);
  }
}

bool Queue::can_take(const Job& job, Role role) const {
  if (job.grid) {
    return role == Role::kWorker && job.grid->next_block < job.grid->blocks &&
           job.waiting_blocks < job.grid->most_resident;
  }
  if (job.holders != 0 || job.call->may_block != (role == Role::kCaller)) return false;
  return !job.call->is_ready || fault_ || job.call->is_ready();
}

Queue::Job* Queue::find_job(Role role) {
  const auto found = std::ranges::find_if(jobs_, [&](const Job& job) { return can_take(job, role); });
  return found == jobs_.end() ? nullptr : &*found;
}

Queue::Job* Queue::take(Role role, bool can_sleep) {
  std::unique_lock lock(mutex_);
  if (shaker_) return shaker_->take(lock, role, can_sleep);
  Job* job = nullptr;
  const bool may_idle = role == Role::kWorker && can_sleep;
  idle_workers_ += may_idle;
  const auto is_polled = [](const Job& other) { return other.call && other.call->is_ready; };
  bool may_spin = may_idle;
  while (!(job = find_job(role)) && !is_stopping_ && can_sleep) {
    if (std::exchange(may_spin, false)) {
      ++spinning_workers_;
      spin_until_changed(postings_, lock);
      --spinning_workers_;
    } else if (role == Role::kCaller && std::ranges::any_of(jobs_, is_polled)) {
      has_calls_.wait_for(lock, kPollingPeriod);
    } else {
      (role == Role::kWorker ? has_work_ : has_calls_).wait(lock);
    }
  }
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
  if (job.grid && job.grid->failed_assertion) fail_locked(job.grid->failed_assertion.error());
  std::shared_ptr<Line> line = std::move(job.line);
  const std::shared_ptr<Children> children = job.grid ? job.grid->children : nullptr;
  jobs_.remove_if([&](const Job& other) { return &other == &job; });
  line->tasks.pop_front();
  --unfinished_tasks_;
  if (children) {
    for (std::vector<Task>* tasks : {&children->tail, &children->work}) {
      line->tasks.insert(line->tasks.begin(), std::move_iterator(tasks->begin()), std::move_iterator(tasks->end()));
      unfinished_tasks_ += tasks->size();
    }
  }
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
  if (fault_ || unfinished_tasks_ + kBatchTasks <= task_limit_) has_room_.notify_all();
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

bool Queue::is_at_standstill(std::uint64_t epoch, bool is_news, unsigned workers, unsigned helpers) {
  const std::lock_guard lock(mutex_);
  if (epoch != epoch_) return false;
  stuck_workers_ += is_news;
  const bool has_call = std::ranges::any_of(jobs_, [](const Job& job) { return job.call != nullptr; });
  if (stuck_workers_ + idle_workers_ < workers || waiting_hosts_ == 0 || has_call || find_job(Role::kWorker))
    return false;
  if (threads_in_process() > workers + helpers + waiting_hosts_) return false;
  if (epoch_ == confirming_epoch_) return true;
  // A thread may have written and then ended since the blocks last looked, so they all look once more.
  end_epoch();
  confirming_epoch_ = epoch_;
  return false;
}

void Queue::fail(const Error& error) {
  const std::lock_guard lock(mutex_);
  fail_locked(error);
}

void Queue::fail_locked(const Error& error) {
  const auto* deadlock = dynamic_cast<const backend::DeadlockError*>(&error);
  if (!fault_) fault_ = deadlock != nullptr ? std::make_exception_ptr(*deadlock) : std::make_exception_ptr(error);
  has_failed_ = true;
  for (const Job& job : jobs_) {
    if (job.grid != nullptr) job.grid->must_stop = true;
  }
  wake_hosts();
}

void Queue::stop() {
  const std::lock_guard lock(mutex_);
  is_stopping_ = true;
  if (shaker_) shaker_->note_stop();
  has_work_.notify_all();
  has_calls_.notify_all();
}

}  // namespace twinwarp::sim
