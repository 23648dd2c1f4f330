#include "frontends/cuda/driver/state/exit_wait.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>

#include "core/raw/interrupt.h"
#include "core/report/counting.h"
#include "frontends/cuda/driver/state/context.h"

namespace twinwarp::driver {
namespace {

constexpr std::chrono::seconds kMaxWaitAtExit(10);

// A forked child sees its parent here, and has none of its workers.
std::atomic<pid_t> counting_process = 0;

void finish_all_contexts() {
  for (const auto& context : live_contexts()) finish_at_exit(context->device);
}

// The program's destructors may still launch. With checks on, the search for leaks waits.
[[gnu::destructor]] void finish_counting_last() {
  if (counting_process == getpid() && checked_process() != getpid())
    on_exit([](int, void*) { guarded(finish_all_contexts); }, nullptr);
}

}  // namespace

bool finish_at_exit(const Device& device) {
  const auto deadline = std::chrono::steady_clock::now() + kMaxWaitAtExit;
  internal::raw::interrupt_waits_when(device, [deadline]() -> std::optional<Error> {
    if (std::chrono::steady_clock::now() < deadline) return std::nullopt;
    return Error({.code = Code::kUnknown,
                  .cause = "the program exited with GPU work still pending, and the rest of that work is not checked "
                           "or counted",
                  .remedy = "Call cudaDeviceSynchronize before exiting."});
  });
  return guarded([&] { device.synchronize(); }) == CUDA_SUCCESS;
}

void finish_at_exit_if_counting() {
  pid_t none = 0;
  if (internal::report::is_counting()) counting_process.compare_exchange_strong(none, getpid());
}

}  // namespace twinwarp::driver
