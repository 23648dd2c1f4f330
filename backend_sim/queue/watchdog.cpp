#include "backend_sim/queue/watchdog.h"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>

#include "backend_sim/exec/fault_report.h"
#include "backend_sim/host/trap.h"

namespace twinwarp::sim::queue {
namespace {

constexpr std::chrono::milliseconds kPeriod(50), kIdlePeriod(500);
constexpr std::chrono::seconds kLongLaunch(2), kVeryLongLaunch(10);

}  // namespace

Watchdog::Watchdog(Queue& queue, Settings settings, FindLoop find_loop, std::function<void()> signal_workers)
    : queue_(queue),
      settings_(std::move(settings)),
      find_loop_(std::move(find_loop)),
      thread_([this, signal_workers = std::move(signal_workers)](const std::stop_token& token) {
        host::block_asynchronous_signals();
        const auto period = settings_.timeout || settings_.show_progress ? kPeriod : kIdlePeriod;
        std::mutex mutex;
        std::unique_lock lock(mutex);
        for (std::condition_variable_any never; !token.stop_requested();) {
          const bool must_stop = poll();
          if (must_stop) signal_workers();
          never.wait_for(lock, token, must_stop ? host::Trap::kInterruptPeriod : period, [] { return false; });
        }
        if (is_showing_) settings_.show_progress("");
      }) {}

std::string Watchdog::notice_of(const exec::Grid& grid) const {
  const std::uint32_t line = find_loop_(grid);
  return fmt::format(
      "twinwarp: kernel '{}' is still running after {} s, with {} of its {} blocks started{}. --timeout sets a "
      "limit.\n",
      exec::kernel_name(grid), kVeryLongLaunch.count(), grid.blocks_started(), grid.blocks,
      line != 0 ? ", in the loop at " + exec::describe_line(grid, line) : "");
}

void Watchdog::time_host_tasks(std::chrono::steady_clock::time_point now) {
  std::function<void(double)> overdue;
  queue_.for_each_current_call([&](const Call& call) {
    if (!call.first_seen) call.first_seen = now;
    if (call.on_timeout && now - *call.first_seen >= std::chrono::duration<double>(*settings_.timeout))
      overdue = call.on_timeout;
  });
  if (overdue) overdue(*settings_.timeout);
}

bool Watchdog::poll() {
  if (settings_.timeout) time_host_tasks(std::chrono::steady_clock::now());
  bool must_stop = false;
  std::string progress, notices;
  queue_.for_each_running([&](Launch& grid) {
    const std::chrono::duration<double> age = grid.clock.elapsed();
    if (settings_.timeout && age >= std::chrono::duration<double>(*settings_.timeout)) grid.must_stop = true;
    must_stop |= grid.must_stop;
    if (age < kLongLaunch || grid.must_stop) return;
    if (age >= kVeryLongLaunch && noticed_.emplace(grid.kernel_symbol()).second) notices += notice_of(grid);
    progress = fmt::format("{:.0f} s, at block {} of {}, in {}", age.count(), grid.blocks_started(), grid.blocks,
                           exec::kernel_name(grid));
  });
  if (!notices.empty()) {
    if (is_showing_) settings_.show_progress("");
    std::ignore = write(STDERR_FILENO, notices.data(), notices.size());
  }
  if (settings_.show_progress && (is_showing_ || !progress.empty())) {
    settings_.show_progress(progress);
    is_showing_ = !progress.empty();
  }
  return must_stop;
}

}  // namespace twinwarp::sim::queue
