#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string_view>
#include <thread>

namespace twinwarp::sim {

class Queue;

// A thread that looks at the running kernels now and then, so that launches need not read a clock.
class Watchdog {
 public:
  // As in backend::Options.
  struct Duties {
    bool has_any() const { return timeout || show_progress; }

    std::optional<std::chrono::duration<double>> timeout;
    std::function<void(std::string_view)> show_progress;
  };

  // It marks a kernel whose time is up, and calls `signal_workers` until no marked one runs.
  Watchdog(Queue& queue, Duties duties, std::function<void()> signal_workers);

 private:
  // Returns whether a kernel must stop.
  bool look();

  Queue& queue_;
  Duties duties_;
  bool is_showing_ = false;
  std::jthread thread_;
};

}  // namespace twinwarp::sim
