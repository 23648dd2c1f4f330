#include "frontends/cuda/shim/regions.h"

#include <unistd.h>

#include "core/raw/checks.h"
#include "frontends/cuda/driver/memory/block_table.h"

namespace twinwarp::driver::memory {
namespace {

// A forked child has its parent's tables, and none of its devices.
template <typename Body>
void in_checked_process(Body body) {
  if (checked_process() == getpid()) guarded(body);
}

// A pool may also divide pageable memory, which no device knows.
void add_region(Address start, std::size_t bytes) {
  const auto block = find_block(start);
  if (!block) return;
  for (const auto& context : live_contexts()) {
    if (context->ordinal == block->ordinal) return internal::raw::add_region(context->device, start, bytes);
  }
}

}  // namespace
}  // namespace twinwarp::driver::memory

using namespace twinwarp::driver::memory;

void twinwarp_add_region(std::uintptr_t start, std::size_t bytes) {
  in_checked_process([&] { add_region(start, bytes); });
}

void twinwarp_free_region(std::uintptr_t start) {
  in_checked_process([&] { twinwarp::internal::raw::free_region(start); });
}

void twinwarp_remove_regions(std::uintptr_t start, std::size_t bytes) {
  in_checked_process([&] { twinwarp::internal::raw::remove_pieces(start, bytes); });
}
