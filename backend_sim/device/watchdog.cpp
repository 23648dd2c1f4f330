#include "backend_sim/device/watchdog.h"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>

#include "backend_sim/device/fault_report.h"
#include "backend_sim/device/queue.h"
#include "backend_sim/device/trap.h"

namespace twinwarp::sim {
namespace {

constexpr std::chrono::milliseconds kPeriod(50), kIdlePeriod(500);
constexpr std::chrono::seconds kLongLaunch(2), kVeryLongLaunch(10);

}  // namespace

Watchdog::Watchdog(Queue& queue, Duties duties, FindLoop find_loop, std::function<void()> signal_workers)
    : queue_(queue),
      duties_(std::move(duties)),
      find_loop_(std::move(find_loop)),
      thread_([this, signal_workers = std::move(signal_workers)](const std::stop_token& token) {
        block_asynchronous_signals();
        const auto period = duties_.timeout || duties_.show_progress ? kPeriod : kIdlePeriod;
        std::mutex mutex;
        std::unique_lock lock(mutex);
        for (std::condition_variable_any never; !token.stop_requested();) {
          const bool must_stop = look();
          if (must_stop) signal_workers();
          never.wait_for(lock, token, must_stop ? Trap::kInterruptPeriod : period, [] { return false; });
        }
        if (is_showing_) duties_.show_progress("");
      }) {}

std::string Watchdog::notice_of(const Grid& grid) const {
  const std::uint32_t line = find_loop_(grid);
  return fmt::format(
      "twinwarp: kernel '{}' is still running after {} s, with {} of its {} blocks begun{}. --timeout sets a limit.\n",
      kernel_name(grid), kVeryLongLaunch.count(), grid.blocks_begun(), grid.blocks,
      line != 0 ? ", in the loop at " + describe_line(grid, line) : "");
}

bool Watchdog::look() {
  const auto now = std::chrono::steady_clock::now();
  bool must_stop = false;
  std::string progress, notices;
  queue_.for_each_running([&](Grid& grid) {
    if (!grid.first_seen) grid.first_seen = now;
    const std::chrono::duration<double> age = now - *grid.first_seen;
    if (duties_.timeout && age >= std::chrono::duration<double>(*duties_.timeout)) grid.must_stop = true;
    must_stop |= grid.must_stop;
    if (age < kLongLaunch || grid.must_stop) return;
    if (age >= kVeryLongLaunch && noticed_.emplace(grid.kernel_symbol).second) notices += notice_of(grid);
    progress = fmt::format("{:.0f} s, at block {} of {}, in {}", age.count(), grid.blocks_begun(), grid.blocks,
                           kernel_name(grid));
  });
  if (!notices.empty()) {
    if (is_showing_) duties_.show_progress("");
    std::ignore = write(STDERR_FILENO, notices.data(), notices.size());
  }
  if (duties_.show_progress && (is_showing_ || !progress.empty())) {
    duties_.show_progress(progress);
    is_showing_ = !progress.empty();
  }
  return must_stop;
}

}  // namespace twinwarp::sim
