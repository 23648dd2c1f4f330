#include "backend_sim/host/own_stack.h"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <cfenv>
#include <system_error>

#include "backend_sim/host/cores.h"
#include "backend_sim/host/host_limits.h"
#include "backend_sim/host/signals.h"
#include "twinwarp/error.h"

namespace twinwarp::sim::host {
namespace {

constexpr std::size_t kStackBytes = std::size_t{64} << 20;  // Only what is touched takes memory.

void* run_work(void* work) {
  const std::unique_ptr<std::function<void()>> owned(static_cast<std::function<void()>*>(work));
  block_asynchronous_signals();
  std::fesetenv(FE_DFL_ENV);  // Constants are folded here.
  (*owned)();
  return nullptr;
}

pthread_t start_thread(std::function<void()> work) {
  auto owned = std::make_unique<std::function<void()>>(std::move(work));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run_work, owned.get());
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    throw Error({.code = Code::kOutOfMemory,
                 .cause = fmt::format("the simulator cannot start the thread that compiles: {}",
                                      std::generic_category().message(error)),
                 .remedy = "Use less memory, or raise the process's limits (`ulimit -v`, `ulimit -u`)."});
  }
  std::ignore = owned.release();
  return thread;
}

}  // namespace

void run_on_own_stack(std::function<void()> work) { pthread_join(start_thread(std::move(work)), nullptr); }

void start_on_own_stack(std::function<void()> work) { pthread_detach(start_thread(std::move(work))); }

unsigned max_own_stacks() {
  return std::clamp<std::uint64_t>(spare_address_bytes() / 8 / kStackBytes, 1, available_cores());
}

}  // namespace twinwarp::sim::host
