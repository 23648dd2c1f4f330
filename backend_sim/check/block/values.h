// Follows uninitialised values into and out of memory.
#pragma once

#include "backend_sim/check/block/bounds.h"

namespace twinwarp::sim::check {

// The caller holds the page's lock. An `offset` is in the shadow.
class UnsetValues {
 public:
  explicit UnsetValues(BlockState& block) : block_(block) {}

  // Call this on locking a page. The host writes pinned and managed memory unobserved, so a page of those counts as
  // uninitialised only in the first launch that uses it, and only if nothing has touched it before.
  void enter(const Region& region, Page& page, std::uint64_t offset) const {
    if (region.object != nullptr && page.latest_task != block_.launch->task->first_block &&
        region.object->visibility == memory::Visibility::kHost)
      enter_host_page(region, page, offset);
  }

  // Each is for up to four bytes in one word.
  Unset read(const Region& region, const Page& page, std::uint64_t offset, unsigned bytes, std::uint32_t thread);
  void write(const Region& region, Page& page, std::uint64_t offset, unsigned bytes, std::uint32_t thread, Unset value);
  // For an atomic. Returns the old value's.
  Unset update(const Region& region, Page& page, std::uint64_t offset, unsigned bytes, std::uint32_t thread,
               Update kind, Unset value, std::uint32_t operand);

 private:
  [[gnu::noinline]] void enter_host_page(const Region& region, Page& page, std::uint64_t offset) const;

  BlockState& block_;
  std::array<std::pair<std::uint32_t, const Shadow*>, 61> noted_sources_{};
};

}  // namespace twinwarp::sim::check
