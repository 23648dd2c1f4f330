#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <thread>

namespace twinwarp::sim {

class Queue;
struct Grid;

// A thread that looks at the running kernels now and then, so that launches need not read a clock.
class Watchdog {
 public:
  // As in backend::Options.
  struct Duties {
    std::optional<double> timeout;  // In seconds.
    std::function<void(std::string_view)> show_progress;
  };

  // The PTX line of the loop that a running block of the grid is in, or 0.
  using FindLoop = std::function<std::uint32_t(const Grid&)>;

  // It marks a kernel whose time is up, and calls `signal_workers` until no marked one runs.
  Watchdog(Queue& queue, Duties duties, FindLoop find_loop, std::function<void()> signal_workers);

 private:
  // Returns whether a kernel must stop.
  bool look();
  std::string notice_of(const Grid& grid) const;

  Queue& queue_;
  Duties duties_;
  FindLoop find_loop_;
  std::set<std::string, std::less<>> noticed_;  // The kernels that have said where they are.
  bool is_showing_ = false;
  std::jthread thread_;
};

}  // namespace twinwarp::sim
