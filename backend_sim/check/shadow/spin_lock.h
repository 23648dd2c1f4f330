#pragma once

#include <atomic>
#include <thread>

namespace twinwarp::sim::check {

// One byte, for the few nanoseconds that an access is checked.
class SpinLock {
 public:
  void lock() {
    constexpr unsigned kSpinsBeforeYield = 1000;
    while (is_held_.exchange(true, std::memory_order_acquire)) {
      for (unsigned spins = 0; is_held_.load(std::memory_order_relaxed); ++spins) {
        if (spins > kSpinsBeforeYield) std::this_thread::yield();
      }
    }
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_ = false;
};

}  // namespace twinwarp::sim::check
