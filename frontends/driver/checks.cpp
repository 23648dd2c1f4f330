#include "frontends/driver/checks.h"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>

#include "core/raw/checks.h"
#include "core/raw/interrupt.h"
#include "frontends/driver/memory/pool.h"

namespace twinwarp::driver {
namespace {

constexpr std::chrono::seconds kLongestWaitAtExit(10);

std::atomic<pid_t> checked_process = 0;  // So never a forked child.

// A GPU drops the work that a program leaves behind, so it may never end. Gives whether the device is still sound.
bool finish(const Device& device) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestWaitAtExit;
  internal::interrupt_waits_when(device, [deadline]() -> std::optional<Error> {
    if (std::chrono::steady_clock::now() < deadline) return std::nullopt;
    return Error({.code = Code::kUnknown,
                  .cause = "the program ended with work under way, whose rest is not checked",
                  .remedy = "Call cudaDeviceSynchronize before the end."});
  });
  return guarded([&] { device.synchronize(); }) == CUDA_SUCCESS;
}

bool is_ours_to_free(const Block& block) {
  if (block.pool) return block.pool->source != Pool::Source::kImported;
  return block.origin == Origin::kAllocated && block.kind != MemoryKind::kPinned;
}

void report_leaks() {
  // An interpreter need not destroy its objects, and Numba puts its frees off.
  const bool is_python = dlsym(RTLD_DEFAULT, "Py_IsInitialized") != nullptr;
  for (const auto& context : live_contexts()) {
    if (!internal::is_checking(context->device) || !finish(context->device) || is_python) continue;
    std::vector<Address> starts;
    update_blocks([&](const Block& block) {
      if (block.context_id == context->id && is_ours_to_free(block)) starts.push_back(block.start);
    });
    internal::report_leaks(context->device, starts);
  }
}

// This runs among the libraries' destructors, after the program's. A handler that is added now runs after them all.
[[gnu::destructor]] void report_leaks_last() {
  if (checked_process == getpid()) on_exit([](int, void*) { guarded(report_leaks); }, nullptr);
}

}  // namespace

void watch_for_leaks(const Context& context) {
  pid_t none = 0;
  if (internal::is_checking(context.device)) checked_process.compare_exchange_strong(none, getpid());
}

void check_for_double_free(Address address) {
  if (checked_process == 0) return;
  if (const auto block = find_block(address); block && block->origin != Origin::kOther) return;
  for (const auto& context : live_contexts()) {
    if (internal::report_if_freed(context->device, address)) return;
  }
}

}  // namespace twinwarp::driver
