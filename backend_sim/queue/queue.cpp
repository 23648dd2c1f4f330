#include "backend_sim/queue/queue.h"

#include <pthread.h>

#include <algorithm>
#include <filesystem>
#include <thread>
#include <utility>

namespace twinwarp::sim::queue {
namespace {

std::size_t threads_in_process() {
  std::error_code error;
  const std::filesystem::directory_iterator tasks("/proc/self/task", error);
  return error ? SIZE_MAX : std::distance(begin(tasks), end(tasks));
}

// getpid would cost each launch a system call.
unsigned forks_so_far() {
  static std::atomic<unsigned> forks = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks.load(std::memory_order_relaxed);
}

}  // namespace

Queue::Queue(const MakeOrderPolicy& make_policy) : forks_(forks_so_far()), policy_(make_policy(state_)) {}

bool Queue::is_inherited() const { return forks_ != forks_so_far(); }

void Queue::require_own_process() const {
  if (!is_inherited()) return;
  throw Error({.code = Code::kNotInitialized,
               .cause = "a forked process cannot use its parent's device",
               .remedy = "Open a device in the child, or fork before the first is opened."});
}

void Queue::note_poll() {
  if (!is_inherited()) policy_->on_host_query();
}

void Queue::submit(const std::shared_ptr<StreamTasks>& stream, Task task) {
  require_own_process();
  std::unique_lock lock(state_.mutex);
  policy_->before_submit(lock);
  if (state_.fault) std::rethrow_exception(state_.fault);
  stream->tasks.push_back(std::move(task));
  ++state_.unfinished_tasks;
  state_.end_epoch();
  if (stream->tasks.size() == 1) advance(stream);
}

// Starts the task at the front of a stream, and of each stream that this unblocks.
void Queue::advance(std::shared_ptr<StreamTasks> stream) {
  std::vector<std::shared_ptr<StreamTasks>> freed;
  for (;;) {
    Task* task = stream->tasks.empty() ? nullptr : &stream->tasks.front();
    const Await* await = std::get_if<Await>(task);
    if (const Signal* signal = std::get_if<Signal>(task)) {
      signal->marker->reached = std::chrono::steady_clock::now();
      signal->marker->is_reached = true;
      freed.insert(freed.end(), signal->marker->waiting.begin(), signal->marker->waiting.end());
      signal->marker->waiting.clear();
    } else if (task && !state_.fault && !await) {
      const auto* grid = std::get_if<std::shared_ptr<Launch>>(task);
      const Job& job = state_.jobs.emplace_back(Job{stream, grid ? grid->get() : nullptr, std::get_if<Call>(task)});
      if (job.call && job.call->may_block) {
        state_.has_calls.notify_one();
      } else {
        policy_->on_job_ready(job.grid ? job.grid->blocks : 1);
      }
      task = nullptr;
    } else if (await && !await->marker->reached) {
      await->marker->waiting.push_back(stream);
      task = nullptr;
    }

    if (task) {
      stream->tasks.pop_front();
      --state_.unfinished_tasks;
    } else if (freed.empty()) {
      break;
    } else {
      stream = std::move(freed.back());
      freed.pop_back();
    }
  }
}

// A thread counts as waiting from when it finds its work undone until it is next woken.
template <class Predicate>
void Queue::wait_as_host(Lock& lock, const Predicate& is_done) {
  auto next_poll = std::chrono::steady_clock::time_point::max();
  while (!is_done()) {
    ++state_.waiting_hosts;
    policy_->on_host_wait();
    state_.end_epoch();  // The host may have just written to memory that a block polls.
    const std::uint64_t before = wakings_;
    spin_until_changed(wakings_, lock);
    while (wakings_ == before) {
      if (!state_.poll) {
        has_progress_.wait(lock);
        continue;
      }
      next_poll = std::min(next_poll, std::chrono::steady_clock::now() + kHostPollingPeriod);
      if (has_progress_.wait_until(lock, next_poll) != std::cv_status::timeout) continue;
      lock.unlock();
      state_.poll();
      lock.lock();
      next_poll = std::chrono::steady_clock::time_point::max();
    }
  }
}

template <class Predicate>
void Queue::wait_until(const Predicate& is_done) {
  require_own_process();
  std::unique_lock lock(state_.mutex);
  wait_as_host(lock, [&] { return state_.fault || is_done(); });
  if (state_.fault) std::rethrow_exception(state_.fault);
}

void Queue::check() {
  if (has_failed() || is_inherited()) wait_until([] { return true; });
}

bool Queue::is_idle(const StreamTasks& stream) {
  bool is_empty = false;
  wait_until([&] { return is_empty = stream.tasks.empty(), true; });
  return is_empty;
}

std::optional<std::chrono::steady_clock::time_point> Queue::time_of(const Marker& marker) {
  std::optional<std::chrono::steady_clock::time_point> time;
  wait_until([&] { return time = marker.reached, true; });
  return time;
}

void Queue::wait_for(const StreamTasks& stream) {
  wait_until([&] { return stream.tasks.empty(); });
}

void Queue::wait_for(const Marker& marker) {
  wait_until([&] { return marker.reached.has_value(); });
}

void Queue::wait_for_all() {
  wait_until([&] { return state_.unfinished_tasks == 0; });
}

void Queue::drain() noexcept {
  if (is_inherited()) return;
  std::unique_lock lock(state_.mutex);
  wait_as_host(lock, [&] { return state_.unfinished_tasks == 0; });
}

bool Queue::is_running_kernels() {
  bool is_running = false;
  for_each_running([&](const exec::Grid&) { is_running = true; });
  return is_running;
}

void Queue::for_each_running(const std::function<void(Launch&)>& visit) {
  const std::lock_guard lock(state_.mutex);
  for (const Job& job : state_.jobs) {
    if (job.grid != nullptr && job.holders != 0) visit(*job.grid);
  }
}

void Queue::for_each_current_call(const std::function<void(const Call&)>& visit) {
  const std::lock_guard lock(state_.mutex);
  for (const Job& job : state_.jobs) {
    if (job.call != nullptr && !state_.fault && (job.holders != 0 || job.call->is_ready)) visit(*job.call);
  }
}

std::optional<std::string> Queue::find_stalled_kernel() {
  // A kernel that counts its polls never seems stuck, and may still wait for the caller.
  constexpr std::chrono::seconds kPatience(1);
  if (is_inherited()) return std::nullopt;
  Lock lock(state_.mutex);
  const auto can_poll = [](const Job& job) {
    return job.grid != nullptr && job.grid->may_poll && job.grid->code->may_wait(*job.grid);
  };
  const auto is_over = [&] { return state_.fault || std::ranges::none_of(state_.jobs, can_poll); };
  if (is_over()) return std::nullopt;
  state_.end_epoch();  // The host may have just written to memory that a block polls.
  has_progress_.wait_for(lock, kPatience, [&] { return is_over() || stalled_epoch_ == state_.epoch; });
  if (is_over() || stalled_epoch_ != state_.epoch) return std::nullopt;
  const auto stalled = std::ranges::find_if(state_.jobs, [](const Job& job) { return job.waiting_blocks != 0; });
  return stalled != state_.jobs.end() ? std::optional(std::string(stalled->grid->kernel_symbol())) : std::nullopt;
}

Job* Queue::take(Role role, bool can_sleep) {
  Lock lock(state_.mutex);
  return policy_->take(lock, role, can_sleep);
}

void Queue::leave(Job& job) {
  const std::lock_guard lock(state_.mutex);
  leave_locked(job);
}

void Queue::leave_locked(Job& job) {
  state_.end_epoch();
  if (--job.holders > 0 || (job.grid && job.grid->next_block < job.grid->blocks)) return;
  if (job.grid && job.grid->failed_assertion) fail_locked(std::make_exception_ptr(job.grid->failed_assertion.error()));
  if (job.grid) job.grid->code->on_end(*job.grid);
  std::shared_ptr<StreamTasks> stream = std::move(job.stream);
  const std::shared_ptr<ChildTasks> children = job.grid ? job.grid->children : nullptr;
  state_.jobs.remove_if([&](const Job& other) { return &other == &job; });
  stream->tasks.pop_front();
  --state_.unfinished_tasks;
  if (children) {
    for (std::vector<Task>* tasks : {&children->tail, &children->work}) {
      stream->tasks.insert(stream->tasks.begin(), std::move_iterator(tasks->begin()), std::move_iterator(tasks->end()));
      state_.unfinished_tasks += tasks->size();
    }
  }
  advance(std::move(stream));
  wake_hosts();
}

void Queue::add_waiting_block(Job& job) {
  const std::lock_guard lock(state_.mutex);
  ++job.holders;
  ++job.waiting_blocks;
}

void Queue::remove_waiting_block(Job& job) {
  const std::lock_guard lock(state_.mutex);
  if (job.waiting_blocks-- >= job.grid->max_resident) state_.has_work.notify_all();
  leave_locked(job);
}

void Queue::wake_hosts() {
  state_.waiting_hosts = 0;
  ++wakings_;
  has_progress_.notify_all();
  policy_->on_progress();
}

std::uint64_t Queue::epoch() {
  const std::lock_guard lock(state_.mutex);
  return state_.epoch;
}

void Queue::note_progress() {
  const std::lock_guard lock(state_.mutex);
  state_.end_epoch();
}

bool Queue::is_deadlocked(std::uint64_t epoch, bool is_newly_stuck, unsigned workers, unsigned helpers) {
  const std::lock_guard lock(state_.mutex);
  if (epoch != state_.epoch) return false;
  state_.stuck_workers += is_newly_stuck;
  const bool has_call = std::ranges::any_of(state_.jobs, [](const Job& job) { return job.call != nullptr; });
  if (state_.stuck_workers + state_.idle_workers < workers || has_call || state_.find_job(Role::kWorker)) return false;
  if (std::exchange(stalled_epoch_, epoch) != epoch) has_progress_.notify_all();
  if (state_.waiting_hosts == 0) return false;
  if (threads_in_process() > workers + helpers + state_.waiting_hosts) return false;
  if (state_.epoch == confirming_epoch_) return true;
  // A host thread may have written and exited since the blocks last polled, so they all poll once more.
  state_.end_epoch();
  confirming_epoch_ = state_.epoch;
  return false;
}

void Queue::fail_locked(const std::exception_ptr& error) {
  if (!state_.fault) state_.fault = error;
  has_failed_ = true;
  for (const Job& job : state_.jobs) {
    if (job.grid != nullptr) job.grid->must_stop = true;
  }
  wake_hosts();
}

void Queue::stop() {
  const std::lock_guard lock(state_.mutex);
  state_.is_stopping = true;
  policy_->on_stop();
  state_.has_work.notify_all();
  state_.has_calls.notify_all();
}

}  // namespace twinwarp::sim::queue
