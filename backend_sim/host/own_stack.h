// Runs `work` on a thread with a large stack: the parser, the lifter and LLVM recurse, and the caller may be a fiber.
// `work` must not throw, and holds none of the caller's locks.
#pragma once

#include <functional>
#include <future>

namespace twinwarp::sim::host {

// `work` must not throw. It runs on another thread, which holds none of the caller's locks.
void run_on_own_stack(std::function<void()> work);

// The same, but it does not wait.
void start_on_own_stack(std::function<void()> work);

// How many such threads should run at once: one for each core, or fewer if `ulimit -v` leaves little for stacks.
unsigned max_own_stacks();

// Like run_on_own_stack, but returns the result or rethrows the exception.
template <class Work>
auto on_own_stack(const Work& work) {
  std::packaged_task<decltype(work())()> task(std::cref(work));
  run_on_own_stack(std::ref(task));
  return task.get_future().get();
}

}  // namespace twinwarp::sim::host
