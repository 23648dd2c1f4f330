// How long a launch has run. Waiting for the compiler does not count, so it can cause no timeout.
#pragma once

#include <chrono>
#include <mutex>

namespace twinwarp::sim::exec {

class LaunchClock {
 public:
  using Clock = std::chrono::steady_clock;

  // Only the first call has an effect.
  void start() {
    const std::lock_guard lock(mutex_);
    if (since_ == Clock::time_point()) since_ = Clock::now();
  }

  template <class Wait>
  void pause_for(const Wait& wait) {
    count_waiter(1);
    wait();
    count_waiter(-1);
  }

  Clock::duration elapsed() const {
    const std::lock_guard lock(mutex_);
    return waiters_ != 0 || since_ == Clock::time_point() ? before_ : before_ + (Clock::now() - since_);
  }

 private:
  void count_waiter(int change) {
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    if (waiters_ == 0) before_ += now - since_;
    since_ = now;
    waiters_ += change;
  }

  mutable std::mutex mutex_;
  Clock::time_point since_;
  Clock::duration before_{};
  int waiters_ = 0;
};

}  // namespace twinwarp::sim::exec
