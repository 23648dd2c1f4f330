// Runs tasks on threads with large stacks. A thread ends when there is no task, so an idle pool has none.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>

namespace twinwarp::sim::host {

class TaskPool {
 public:
  explicit TaskPool(unsigned max_threads) : max_threads_(max_threads) {}

  // The task must not throw. An urgent one goes before those that wait. Throws if there is no thread and none can
  // be started.
  void add(std::function<void()> task, bool is_urgent);

 private:
  struct State {
    std::mutex mutex;
    std::deque<std::function<void()>> tasks;
    unsigned threads = 0;
  };

  static void run_tasks(State& state);

  unsigned max_threads_;
  std::shared_ptr<State> state_ = std::make_shared<State>();  // A thread may outlive the pool.
};

}  // namespace twinwarp::sim::host
