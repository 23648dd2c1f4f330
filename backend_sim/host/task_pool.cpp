#include "backend_sim/host/task_pool.h"

#include "backend_sim/host/cores.h"
#include "backend_sim/host/own_stack.h"
#include "twinwarp/error.h"

namespace twinwarp::sim::host {

void TaskPool::add(std::function<void()> task, bool is_urgent) {
  const std::lock_guard lock(state_->mutex);
  try {
    if (state_->threads < max_threads_) {
      start_on_own_stack([state = state_] { run_tasks(*state); });
      ++state_->threads;
    }
  } catch (const Error&) {
    if (state_->threads == 0) throw;  // Otherwise a running thread takes the task.
  }
  state_->tasks.insert(is_urgent ? state_->tasks.begin() : state_->tasks.end(), std::move(task));
}

void TaskPool::run_tasks(State& state) {
  use_all_cores();
  std::unique_lock lock(state.mutex);
  while (!state.tasks.empty()) {
    std::function<void()> task = std::move(state.tasks.front());
    state.tasks.pop_front();
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
  }
  --state.threads;
}

}  // namespace twinwarp::sim::host
