#include "backend_cuda/execution/watchdog.h"

#include <fmt/core.h>

#include <condition_variable>
#include <cstdlib>
#include <functional>
#include <map>

#include "core/backend_api/symbols.h"

namespace twinwarp::cuda::execution {
namespace {

using driver::Context;

using Clock = std::chrono::steady_clock;
using Function = std::function<void()>;

constexpr std::chrono::milliseconds kPeriod(50);

// Unlike a host function, such a callback also runs after a fault.
void call_when_reached(const Context& context, CUstream stream, Function function) {
  const CUstreamCallback run = [](CUstream, CUresult, void* data) {
    (*std::unique_ptr<Function>(static_cast<Function*>(data)))();
  };
  auto* owned_by_call = new Function(std::move(function));
  if (context.attempt(TWINWARP_NVIDIA(cuStreamAddCallback), stream, run, owned_by_call, 0) != CUDA_SUCCESS)
    run(stream, CUDA_SUCCESS, owned_by_call);
}

[[noreturn]] void end_process(const std::string& symbol, std::chrono::duration<double> limit) {
  fmt::print(stderr,
             "twinwarp: kernel '{}' was still running after {:g} s, and a GPU can stop it only by ending the process\n"
             "The simulator can show which loop it is in. If it is only slow, raise --timeout or TWINWARP_TIMEOUT.\n",
             backend::demangled(symbol), limit.count());
  std::fflush(stdout);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

struct Watchdog::Running {
  // The start callback may run after the end callback, if the context fails between the two.
  struct Launch {
    std::string symbol;
    std::optional<Clock::time_point> start;
  };

  std::mutex mutex;
  std::map<std::uint64_t, Launch> launches;
  std::uint64_t count = 0;
};

Watchdog::Watchdog(const Context& context, std::chrono::duration<double> limit)
    : context_(context), running_(std::make_shared<Running>()), thread_([this, limit](const std::stop_token& token) {
        std::unique_lock lock(running_->mutex);
        for (std::condition_variable_any never; !token.stop_requested();) {
          for (const auto& [number, launch] : running_->launches) {
            if (launch.start && Clock::now() - *launch.start > limit) end_process(launch.symbol, limit);
          }
          never.wait_for(lock, token, kPeriod, [] { return false; });
        }
      }) {}

std::shared_ptr<void> Watchdog::watch(CUstream stream, const std::string& symbol) const {
  std::unique_lock listing(running_->mutex);
  const std::uint64_t number = ++running_->count;
  running_->launches[number] = {symbol};
  listing.unlock();
  call_when_reached(context_, stream, [running = running_, number] {
    const std::lock_guard lock(running->mutex);
    if (const auto found = running->launches.find(number); found != running->launches.end())
      found->second.start = Clock::now();
  });
  return {nullptr, [this, stream, number](void*) {
            call_when_reached(context_, stream, [running = running_, number] {
              const std::lock_guard lock(running->mutex);
              running->launches.erase(number);
            });
          }};
}

}  // namespace twinwarp::cuda::execution
