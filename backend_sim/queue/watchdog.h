#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <thread>

#include "backend_sim/queue/queue.h"

namespace twinwarp::sim::queue {

// A thread that polls the running kernels for timeouts and progress, so that launches need not read a clock.
class Watchdog {
 public:
  // As in backend::Options.
  struct Settings {
    std::optional<double> timeout;  // In seconds.
    std::function<void(std::string_view)> show_progress;
    // There is then no watchdog: a kernel's age means nothing, and a signal would stop the debugger. Kernels poll
    // Grid::must_stop instead.
    bool is_debugged = false;
  };

  // The PTX line of the loop that a running block of the grid is in, or 0.
  using FindLoop = std::function<std::uint32_t(const exec::Grid&)>;

  // Marks a kernel that has timed out, and calls `signal_workers` until no marked kernel runs.
  Watchdog(Queue& queue, Settings settings, FindLoop find_loop, std::function<void()> signal_workers);

 private:
  // Returns whether a kernel must stop.
  bool poll();
  void time_host_tasks(std::chrono::steady_clock::time_point now);
  std::string notice_of(const exec::Grid& grid) const;

  Queue& queue_;
  Settings settings_;
  FindLoop find_loop_;
  std::set<std::string, std::less<>> noticed_;  // The kernels whose notice has been printed.
  bool is_showing_ = false;
  std::jthread thread_;
};

}  // namespace twinwarp::sim::queue
