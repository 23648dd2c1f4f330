#include "frontends/cuda/driver/memory/leak_checks.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>

#include "core/raw/checks.h"
#include "frontends/cuda/driver/memory/block_table.h"
#include "frontends/cuda/driver/memory/pool.h"
#include "frontends/cuda/driver/state/exit_wait.h"

namespace twinwarp::driver::memory {
namespace {

bool is_leakable(const Block& block) {
  if (block.pool) return block.pool->source != Pool::Source::kImported;
  return block.origin == Origin::kAllocated && block.kind != MemoryKind::kPinned;
}

void report_leaks() {
  // Python need not destroy its objects at exit, and Numba defers its frees.
  const bool is_python = dlsym(RTLD_DEFAULT, "Py_IsInitialized") != nullptr;
  for (const auto& context : live_contexts()) {
    if (!internal::raw::is_checking(context->device) || !finish_at_exit(context->device) || is_python) continue;
    std::vector<Address> starts;
    update_blocks([&](const Block& block) {
      if (block.context_id == context->id && is_leakable(block)) starts.push_back(block.start);
    });
    internal::raw::report_leaks(context->device, starts);
  }
}

// Runs among the shared libraries' destructors, after the program's. An exit handler added now runs after them all.
[[gnu::destructor]] void report_leaks_last() {
  if (checked_process() == getpid()) on_exit([](int, void*) { guarded(report_leaks); }, nullptr);
}

}  // namespace

void check_for_double_free(Address address) {
  if (checked_process() == 0) return;
  if (const auto block = find_block(address); block && block->origin != Origin::kOther) return;
  for (const auto& context : live_contexts()) {
    if (internal::raw::report_if_freed(context->device, address)) return;
  }
}

}  // namespace twinwarp::driver::memory
