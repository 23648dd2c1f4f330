// The parser, the lifter and LLVM recurse, and may be called from a fiber or from a host thread with a small stack.
#pragma once

#include <functional>
#include <future>

namespace twinwarp::sim {

// `work` must not throw. It runs on another thread, which holds none of the caller's locks.
void run_on_own_stack(std::function<void()> work);

// Gives its result, or throws what it has thrown.
template <class Work>
auto on_own_stack(const Work& work) {
  std::packaged_task<decltype(work())()> task(std::cref(work));
  run_on_own_stack(std::ref(task));
  return task.get_future().get();
}

}  // namespace twinwarp::sim
